; `memset` and `memcpy` as loops over words. block_operations.rs puts the words' width in place of BITS.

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
