//! Serving one launch on one engine: the native kernel, the simulated one, and the checks between them.

use std::time::{Duration, Instant};

use super::channel::{Channel, Message};
use super::shadow::Shadow;
use super::{Recover, Stage, Usage};
use crate::leeway::Leeway;
use crate::recording::Recorder;
use crate::{Engine, Fault, Launch, Waveform};

/// Waits for the native kernel to run. Gives its number, the memory as it was before, its result and its arguments.
pub(super) fn begin_launch<'a, 'c>(
    channel: &'a mut Channel<'c>,
    parameters: &dyn Fn(usize) -> Option<usize>,
    during: &mut Option<(usize, Stage)>,
) -> Result<(usize, Shadow<'a, 'c>, u64, Vec<u64>), Fault> {
    let (kernel, count) = match channel.receive()? {
        Message::Begin { kernel } if let Some(count) = parameters(kernel) => (kernel, count),
        _ => return Err(Fault::Protocol("it did not begin a launch of a known kernel".into())),
    };
    *during = Some((kernel, Stage::Native));
    let mut shadow = Shadow::new(channel);
    loop {
        match shadow.channel.receive()? {
            Message::Overwritten(stores) => stores.into_iter().for_each(|(address, old)| shadow.undo(address, &old)),
            Message::Launch { result, arguments } if arguments.len() == count => {
                *during = Some((kernel, Stage::Simulated));
                return Ok((kernel, shadow, result, arguments));
            }
            _ => return Err(Fault::Protocol("its launch does not fit the kernel".into())),
        }
    }
}

pub(super) fn serve_launch(
    channel: &mut Channel,
    engines: &mut [Engine],
    mut waveform: Option<&mut Waveform>,
    recover: Recover,
    recorders: &mut [Recorder],
    usage: &mut [Usage],
    during: &mut Option<(usize, Stage)>,
) -> Result<(), Fault> {
    let should_stop = channel.should_stop;
    let (kernel, mut shadow, native, arguments) =
        begin_launch(channel, &|it| Some(engines.get(it)?.parameters), during)?;
    let engine = &mut engines[kernel];
    shadow.is_exact = engine.leeway.is_exact();
    let (launch, time) = loop {
        let mut record = waveform.as_deref_mut().map(|waveform| {
            waveform.begin_launch();
            move |actor, cycle, value| waveform.record(kernel, actor, cycle, value)
        });
        let started = Instant::now();
        match engine.launch_probed(&arguments, &mut shadow, should_stop, record.as_mut().map(|it| it as _)) {
            Err(fault @ Fault::Deadlock { .. }) => {
                *engine = recover(kernel, usage[kernel].launches, &fault).ok_or(fault)?;
                waveform.iter_mut().for_each(|waveform| waveform.replace(kernel, engine));
                shadow.rewind();
            }
            outcome => break (outcome?, started.elapsed()),
        }
    };
    let checked = engine.check_result(launch.result, native).and_then(|()| shadow.compare(&engine.leeway));
    checked.map_err(|fault| match fault {
        Fault::Mismatch(what) if !engine.leeway.is_exact() => {
            Fault::Mismatch(format!("{what}. This may hang on the rounding of a total under LOOM_REDUCE"))
        }
        fault => fault,
    })?;
    let (rtl_cycles, rtl_time) = repeat_on_rtl(engine, &arguments, launch, &mut shadow)?;
    if let Some(recorder) = recorders.get_mut(kernel) {
        shadow.rewind();
        recorder.add(engine, arguments, &mut shadow, should_stop)?;
    }
    shadow.write_back()?;
    channel.finish_launch(launch.result)?;
    let usage = &mut usage[kernel];
    (usage.launches, usage.cycles) = (usage.launches + 1, usage.cycles + launch.cycles);
    (usage.firings, usage.time) = (usage.firings + launch.firings, usage.time + time);
    (usage.rtl_cycles, usage.rtl_time) = (usage.rtl_cycles + rtl_cycles, usage.rtl_time + rtl_time);
    *during = None;
    Ok(())
}

/// The RTL has to leave the memory and the result that the engine did, and unless it is stalled, take the same cycles.
fn repeat_on_rtl(
    engine: &mut Engine,
    arguments: &[u64],
    first: Launch,
    shadow: &mut Shadow,
) -> Result<(u64, Duration), Fault> {
    let (Some(twin), ty, should_stop) = (&mut engine.twin, engine.result, shadow.channel.should_stop) else {
        return Ok(Default::default());
    };
    shadow.expect_again();
    let (Launch { result, cycles, .. }, time) = twin.launch(arguments, shadow, first.cycles, should_stop)?;
    let unlike = |what| Fault::Rtl(format!("it differs from the CGRA engine: {what}"));
    shadow
        .compare(&Leeway::default())
        .map_err(|fault| if let Fault::Mismatch(what) = fault { unlike(what) } else { fault })?;
    if !Leeway::are_same(ty, result, first.result) {
        Err(unlike(format!("it returned {ty} {result:#x}, and not {:#x}", first.result)))
    } else if cycles != first.cycles && twin.stalls.percent == 0 {
        Err(unlike(format!("it took {cycles} cycles, and not {}", first.cycles)))
    } else {
        Ok((cycles, time))
    }
}
