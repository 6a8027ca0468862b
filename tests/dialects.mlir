// Each function multiplies a 3x4 matrix by a 4x2 one, and adds that to a third.

func.func @multiply(%a: memref<3x4xi32>, %b: memref<4x2xi32>, %c: memref<3x2xi32> {llvm.noalias}) {
  linalg.matmul ins(%a, %b : memref<3x4xi32>, memref<4x2xi32>) outs(%c : memref<3x2xi32>)
  return
}

func.func @affine(%a: memref<3x4xi32>, %b: memref<4x2xi32>, %c: memref<3x2xi32>) {
  affine.parallel (%i, %j) = (0, 0) to (3, 2) {
    %first = affine.load %c[%i, %j] : memref<3x2xi32>
    %total = affine.for %k = 0 to 4 iter_args(%sum = %first) -> i32 {
      %x = affine.load %a[%i, %k] : memref<3x4xi32>
      %y = affine.load %b[%k, %j] : memref<4x2xi32>
      %product = arith.muli %x, %y : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    affine.store %total, %c[%i, %j] : memref<3x2xi32>
  }
  return
}

func.func @rows(%a: memref<?x?xi32>, %b: memref<4x2xi32>, %c: memref<3x2xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rows = memref.dim %a, %zero : memref<?x?xi32>
  scf.for %i = %zero to %rows step %one {
    %row = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<?x?xi32> to memref<4xi32, strided<[1], offset: ?>>
    %out = memref.subview %c[%i, 0] [1, 2] [1, 1] : memref<3x2xi32> to memref<2xi32, strided<[1], offset: ?>>
    linalg.vecmat ins(%row, %b : memref<4xi32, strided<[1], offset: ?>>, memref<4x2xi32>)
                  outs(%out : memref<2xi32, strided<[1], offset: ?>>)
  } {loom.loop = {unroll = 2 : i32}}
  return
}
