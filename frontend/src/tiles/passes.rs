//! The AIR passes by name, with their options.

use loom_model::Error;
use loom_model::tiles::Device;

use super::air::ops::{HERD, LAUNCH, SEGMENT};
use super::air::passes::hierarchy::{Conversion, convert, insert_launches};
use super::air::passes::{broadcast, calls, copies, dependency, fusion, ping_pong, reduction, repair, wrap};
use super::air::trace::trace;
use super::ir::Op;
use super::lower::{host, prepared, sequence};
use super::{Execution, TileModule, Trial, run};
use crate::PassOptions;

/// Elements that a pass's own check may touch.
pub(super) const CHECK_WORK: u64 = 200_000_000;

pub struct AirPass {
    /// The first is its own. Others are other spellings.
    pub names: &'static [&'static str],
    pub options: &'static [&'static str],
    pub about: &'static str,
}

const fn pass(names: &'static [&'static str], options: &'static [&'static str], about: &'static str) -> AirPass {
    AirPass { names, options, about }
}

/// In the order of a whole pipeline.
pub const AIR_PASSES: [AirPass; 21] = [
    pass(
        &["air-repair"],
        &[],
        "Bring captured values into launches, segments and herds, and unroll loops over a channel's lanes",
    ),
    pass(&["air-par-to-launch"], &["depth", "has-air-segment"], "Turn parallel loops into launches"),
    pass(&["air-par-to-segment"], &["depth"], "Turn parallel loops into segments"),
    pass(&["air-par-to-herd"], &["depth", "first-dim"], "Turn parallel loops into herds"),
    pass(&["air-insert-launch-around-herd"], &["insert-segment"], "Put each herd that is in no launch into one"),
    pass(&["air-copy-to-dma"], &[], "Turn copies between levels of memory into transfers"),
    pass(&["air-linalg-to-func"], &["link-with"], "Turn linalg ops into calls"),
    pass(&["air-linalg-to-affine"], &[], "Turn linalg ops into affine loops"),
    pass(&["air-dependency"], &[], "Make ops asynchronous, each waiting for those that it conflicts with"),
    pass(&["air-dependency-canonicalize"], &[], "Drop each wait that others imply"),
    pass(
        &["air-broadcast-detection", "air-dependency-schedule-opt"],
        &[],
        "Mark the copies that bring several cores the same data",
    ),
    pass(
        &["air-label-scf-for-to-ping-pong", "air-label-scf-for-in-air-segment-ping-pong"],
        &["omit-memory-space"],
        "Label the loops and buffers that can be doubled",
    ),
    pass(&["air-ping-pong-transform"], &["keep-memref-dealloc"], "Double the labelled buffers"),
    pass(&["air-fuse-channels"], &["aggressive-mode"], "Join channels that are put and got in one order"),
    pass(
        &["air-specialize-channel-wrap-and-stride"],
        &["scope"],
        "Turn a loop around one put or get into a dimension of it",
    ),
    pass(
        &["air-place-herds"],
        &["num-rows", "num-cols", "row-anchor", "col-anchor", "anchor-point", "device"],
        "Give each herd its place",
    ),
    pass(
        &["air-to-aie"],
        &[
            "device",
            "row-offset",
            "col-offset",
            "use-objectfifo",
            "generate-shim-dma",
            "use-lock-race-condition-fix",
            "emit-herd-lock",
        ],
        "Map each function on a device, and write that",
    ),
    pass(&["air-to-std"], &[], "Leave of each function what the host does"),
    pass(
        &["airrt-to-npu"],
        &["trace-size", "trace-offset", "output-elf"],
        "Unroll that into a sequence of instructions",
    ),
    pass(&["aie-create-pathfinder-flows"], &["route-circuit", "route-packet"], "Route the flows of each `aie.device`"),
    pass(&["convert-layout-to-physical"], &["device"], "Make an op of each resource that a layout names"),
];

fn level(options: &PassOptions, key: &str, text: &str) -> Result<Option<u8>, Error> {
    match text.to_ascii_uppercase().as_str() {
        "" | "FALSE" => Ok(None),
        "L1" => Ok(Some(1)),
        "L2" => Ok(Some(2)),
        "L3" => Ok(Some(3)),
        _ => Err(options.refuse(key, "L1, L2 or L3", text)),
    }
}

impl TileModule {
    /// Runs one of the passes that need no search, by its own name. Gives its warnings, and its remarks.
    pub fn run_pass(
        &mut self,
        name: &str,
        options: &PassOptions,
        device_named: &dyn Fn(&str) -> Result<Device, Error>,
    ) -> Result<[Vec<Error>; 2], Error> {
        let (mut warnings, mut remarks) = (Vec::new(), Vec::new());
        let each = |module: &mut Self, pass: &mut dyn FnMut(&mut Op)| {
            module.each_module(&mut |it| {
                pass(it);
                Ok(())
            })
        };
        match name {
            "air-repair" => self.each_module(&mut repair::repair),
            "air-par-to-launch" => self.convert_loops(LAUNCH, options),
            "air-par-to-segment" => self.convert_loops(SEGMENT, options),
            "air-par-to-herd" => self.convert_loops(HERD, options),
            "air-insert-launch-around-herd" => options.flag("insert-segment").map(|has_segment| {
                insert_launches(&mut self.root, has_segment);
                repair::isolate(&mut self.root);
            }),
            "air-copy-to-dma" => each(self, &mut copies::copy_to_dma),
            "air-linalg-to-func" => {
                options.text("link-with").and_then(|library| each(self, &mut |it| calls::linalg_to_calls(it, library)))
            }
            "air-linalg-to-affine" => self.run_stock("convert-linalg-to-affine-loops"),
            "air-dependency" => each(self, &mut dependency::add_dependencies),
            "air-dependency-canonicalize" => each(self, &mut reduction::reduce),
            "air-broadcast-detection" => each(self, &mut |it| warnings.extend(broadcast::detect(it, true))),
            "air-label-scf-for-to-ping-pong" => {
                let omitted =
                    level(options, "omit-memory-space", options.text("omit-memory-space")?.unwrap_or_default())?;
                each(self, &mut |it| ping_pong::label(it, omitted, &mut remarks))
            }
            "air-ping-pong-transform" => options
                .flag("keep-memref-dealloc")
                .and_then(|_| each(self, &mut |it| ping_pong::transform(it, &mut remarks))),
            "air-fuse-channels" => self.fuse_channels(options, &mut remarks),
            "air-specialize-channel-wrap-and-stride" => match options.text("scope")?.unwrap_or("all") {
                scope @ ("all" | "func" | "segment") => each(self, &mut |it| wrap::specialise(it, scope == "segment")),
                other => Err(options.refuse("scope", "all, func or segment", other)),
            },
            "convert-layout-to-physical" => {
                let device = options.text("device")?.unwrap_or("aie");
                self.each_module(&mut |it| super::spatial::to_physical(it, device).map(|it| warnings.extend(it)))
            }
            "air-to-std" => self.without_affine_ops().and_then(|()| self.each_module(&mut host::air_to_std)),
            "airrt-to-npu" => self.airrt_to_npu(options, device_named, &mut remarks),
            other => Err(Error::invalid(format!("`{other}` is no pass from AIR to AIR"))),
        }?;
        Ok([warnings, remarks])
    }

    pub(super) fn without_affine_ops(&mut self) -> Result<(), Error> {
        let has_any = self.root.walk().any(|op| op.name.starts_with("affine.") || op.is("scf.forall"));
        if has_any { self.run_stock("scf-forall-to-parallel,lower-affine") } else { Ok(()) }
    }

    fn convert_loops(&mut self, target: &'static str, options: &PassOptions) -> Result<(), Error> {
        let depth =
            options.number::<i64>("depth")?.map_or((target != HERD).then_some(0), |depth| depth.try_into().ok());
        let is_transposed = match options.number::<u8>("first-dim")? {
            Some(other @ 2..) => return Err(options.refuse("first-dim", "0 or 1", &other.to_string())),
            first => first == Some(1),
        };
        let conversion = Conversion { target, depth, is_transposed, has_segment: options.flag("has-air-segment")? };
        if self.root.walk().any(|op| op.is("scf.forall")) {
            self.run_stock("scf-forall-to-parallel")?;
        }
        self.each_module(&mut |module| convert(module, &conversion))
    }

    /// Fusing makes ops wait that did not, so a fusion that lets a function deadlock is taken back.
    fn fuse_channels(&mut self, options: &PassOptions, remarks: &mut Vec<Error>) -> Result<(), Error> {
        let levels = match options.list("aggressive-mode") {
            Some([] | ["true"]) => vec![1, 2, 3],
            listed => listed
                .into_iter()
                .flatten()
                .filter_map(|it| level(options, "aggressive-mode", it).transpose())
                .collect::<Result<_, _>>()?,
        };
        let chosen = self.fusions(&levels, remarks)?;
        let before = std::cell::LazyCell::new({
            let original = self.clone();
            move || original.deadlocks()
        });
        for (at, set) in chosen.iter().enumerate().flat_map(|(at, sets)| sets.iter().map(move |set| (at, set))) {
            let (mut fused, mut numbers) = (self.clone(), 0..);
            fused.each_module(&mut |module| Ok(_ = (numbers.next() == Some(at)).then(|| fusion::fuse(module, set))))?;
            match fused.deadlocks() {
                count if count > 0 && count > *before => remarks.push(self.in_file(Error::invalid(format!(
                    "@{} are not fused, since that would deadlock",
                    set.join(" and @")
                )))),
                _ => *self = fused,
            }
        }
        Ok(())
    }

    /// For each module, the sets of channels that may be fused.
    fn fusions(&self, levels: &[u8], remarks: &mut Vec<Error>) -> Result<Vec<Vec<Vec<String>>>, Error> {
        let (mut plain, mut chosen) = (self.clone(), Vec::new());
        plain.without_affine_ops()?;
        plain.each_module(&mut |module| {
            let functions =
                Vec::from_iter(module.block_mut().ops.iter_mut().filter(|op| op.is("func.func")).map(prepared));
            let ends = functions.iter().map(|function| trace(module, function)).collect::<Result<Vec<_>, _>>();
            let unfollowed = |error: Error| {
                error.reworded(|cause| format!("no channels are fused, since their order is not known: {cause}"))
            };
            chosen.push(
                ends.map_err(|error| remarks.push(unfollowed(error)))
                    .map(|ends| ends.concat())
                    .map_or(Vec::new(), |ends| fusion::choose(module, &ends, levels)),
            );
            Ok(())
        })?;
        Ok(chosen)
    }

    /// How many of its functions are seen to deadlock in a short rehearsal.
    fn deadlocks(&self) -> usize {
        let trials = run::entries(&self.root).into_iter().map(|(_, function)| Trial {
            function: function.symbol().map(String::from),
            is_dry: true,
            work: Some(CHECK_WORK / 10),
            ..Trial::default()
        });
        trials.filter(|trial| self.interpret(trial).is_ok_and(|it| it.deadlock.is_some())).count()
    }

    fn airrt_to_npu(
        &mut self,
        options: &PassOptions,
        device_named: &dyn Fn(&str) -> Result<Device, Error>,
        remarks: &mut Vec<Error>,
    ) -> Result<(), Error> {
        let mut attributes = Vec::from_iter(options.flag("output-elf")?.then(|| ("output_elf", "unit".to_owned())));
        for (option, key) in [("trace-size", "trace_size"), ("trace-offset", "trace_offset")] {
            attributes
                .extend(options.number::<u32>(option)?.filter(|&it| it > 0).map(|it| (key, format!("{it} : i64"))));
        }
        let noted =
            "these options are noted on the sequence for the next tool: Loom writes no trace registers, and no ELF";
        remarks.extend(attributes.first().map(|_| self.in_file(Error::invalid(noted))));
        let device_of =
            |op: &Op| device_named(op.string("device").unwrap_or_default()).map_err(|error| error.at(op.place()));
        self.without_affine_ops()?;
        let before = self.clone();
        self.each_module(&mut |module| sequence::airrt_to_npu(module, &device_of, &attributes))?;
        // A sequence waits for descriptors, which the transfers that it stands for did not.
        for name in run::entries(&self.root).into_iter().filter_map(|it| it.1.symbol()) {
            if let Ok(Execution { deadlock: Some(deadlock), .. }) = self.rehearse(name)
                && before.rehearse(name).is_ok_and(|it| it.deadlock.is_none())
            {
                let cause =
                    format!("no order was found for `{name}` within the shims' descriptors: {}", deadlock.cause);
                return Err(Error::unsupported(cause).at(deadlock.place));
            }
        }
        Ok(())
    }
}
