; The C library's functions as loops. library.rs puts the width of a word in place of BITS.

define void @loom.memset.BITS(ptr %to, iBITS %word, i64 %count) {
entry:
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %exit
body:
  %target = getelementptr iBITS, ptr %to, i64 %i
  store iBITS %word, ptr %target
  %next = add i64 %i, 1
  br label %header
exit:
  ret void
}

define void @loom.memcpy.BITS(ptr %to, ptr %from, i64 %count) {
entry:
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %exit
body:
  %source = getelementptr iBITS, ptr %from, i64 %i
  %target = getelementptr iBITS, ptr %to, i64 %i
  %word = load iBITS, ptr %source
  store iBITS %word, ptr %target
  %next = add i64 %i, 1
  br label %header
exit:
  ret void
}

; It goes backwards if the target is the later.
define void @loom.memmove.BITS(ptr %to, ptr %from, i64 %count) {
entry:
  %backwards = icmp ugt ptr %to, %from
  %last = sub i64 %count, 1
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %exit
body:
  %mirrored = sub i64 %last, %i
  %at = select i1 %backwards, i64 %mirrored, i64 %i
  %source = getelementptr iBITS, ptr %from, i64 %at
  %target = getelementptr iBITS, ptr %to, i64 %at
  %word = load iBITS, ptr %source
  store iBITS %word, ptr %target
  %next = add i64 %i, 1
  br label %header
exit:
  ret void
}

define i32 @loom.memcmp.BITS(ptr %a, ptr %b, i64 %count) {
entry:
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %exit
body:
  %difference = call i32 @loom.difference.BITS(ptr %a, ptr %b, i64 %i)
  %next = add i64 %i, 1
  %same = icmp eq i32 %difference, 0
  br i1 %same, label %header, label %exit
exit:
  %order = phi i32 [ 0, %header ], [ %difference, %body ]
  ret i32 %order
}

define i32 @loom.strcmp.BITS(ptr %a, ptr %b) {
entry:
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %difference = call i32 @loom.difference.BITS(ptr %a, ptr %b, i64 %i)
  %at = getelementptr i8, ptr %a, i64 %i
  %byte = load i8, ptr %at
  %next = add i64 %i, 1
  %same = icmp eq i32 %difference, 0
  %inside = icmp ne i8 %byte, 0
  %more = and i1 %same, %inside
  br i1 %more, label %body, label %exit
exit:
  ret i32 %difference
}

define i32 @loom.difference.BITS(ptr %a, ptr %b, i64 %i) {
  %in_a = getelementptr i8, ptr %a, i64 %i
  %in_b = getelementptr i8, ptr %b, i64 %i
  %of_a = load i8, ptr %in_a
  %of_b = load i8, ptr %in_b
  %left = zext i8 %of_a to i32
  %right = zext i8 %of_b to i32
  %difference = sub i32 %left, %right
  ret i32 %difference
}

define ptr @loom.memchr.BITS(ptr %bytes, i32 %wanted, i64 %count) {
entry:
  %narrow = trunc i32 %wanted to i8
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i8, ptr %bytes, i64 %i
  %byte = load i8, ptr %at
  %next = add i64 %i, 1
  %other = icmp ne i8 %byte, %narrow
  br i1 %other, label %header, label %exit
exit:
  %found = phi ptr [ null, %header ], [ %at, %body ]
  ret ptr %found
}

define i64 @loom.strlen.BITS(ptr %text) {
entry:
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %body, label %exit
exit:
  ret i64 %i
}
