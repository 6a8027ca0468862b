// Three stages. The layout places the first and the last, and leaves the rest to Loom.
!blocks = !spatial.queue<memref<256xi32>>
func.func private @produce(!blocks)
func.func private @filter(!blocks, !blocks)
func.func private @consume(!blocks)

%raw = spatial.queue<2>() : !blocks
%clean = spatial.queue<2>() : !blocks
%source = spatial.node @produce(%raw) : (!blocks) -> !spatial.node
%middle = spatial.node @filter(%raw, %clean) : (!blocks, !blocks) -> !spatial.node
%sink = spatial.node @consume(%clean) : (!blocks) -> !spatial.node

layout.platform<"npu1"> {
  layout.device<"aie"> {
    layout.place<"tile/0.2/core">(%source : !spatial.node)
    layout.place<"tile/3.5/core">(%sink : !spatial.node)
  }
}
