"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
"aie.core"(%t) ({
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
}) : (index) -> ()
