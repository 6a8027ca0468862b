//! The process that simulates a fabric's RTL, as `harness/fabric.cpp` makes it.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::Fault;

pub(super) struct Harness {
    child: Child,
    orders: Option<BufWriter<ChildStdin>>,
    answers: BufReader<ChildStdout>,
}

enum Order {
    Write,
    Read,
    Launch,
}

/// What a memory port asks in a cycle.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) id: usize,
    pub(super) is_store: bool,
    pub(super) bytes: u32,
    pub(super) address: u64,
    pub(super) data: u64,
}

/// The cycles until its reply and the data of that; or none if the memory is not ready.
pub(super) type Answer = Option<(u32, u64)>;

/// Answers the requests of one cycle. Now and then it is given none.
pub(super) type Serve<'s> = &'s mut dyn FnMut(&[Request]) -> Result<Vec<Answer>, Fault>;

fn broken(cause: io::Error) -> Fault {
    Fault::Rtl(format!("its simulator broke off: {cause}"))
}

impl Harness {
    pub(super) fn start(executable: &Path, waveform: Option<&Path>) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        // In a group of its own, it is spared Ctrl-C, and finishes its waveform when its input closes.
        let mut child = Command::new(executable)
            .args(waveform)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (orders, answers) = (child.stdin.take().map(BufWriter::new), child.stdout.take().expect("it was piped"));
        Ok(Self { child, orders, answers: BufReader::new(answers) })
    }

    /// Whether the port took the word.
    pub(super) fn write(&mut self, address: u32, word: u32, serve: Serve) -> Result<bool, Fault> {
        Ok(self.order(Order::Write, [address.into(), word.into()], serve)? == 0)
    }

    pub(super) fn read(&mut self, address: u32, serve: Serve) -> Result<u32, Fault> {
        let answer = self.order(Order::Read, [address.into(), 0], serve)?;
        answer.try_into().map_err(|_| Fault::Rtl(format!("it refused a read of address {address:#x}")))
    }

    /// Lets it run until it is done, or for `limit` cycles. Gives the time that the model itself took.
    pub(super) fn run(&mut self, limit: u64, serve: Serve) -> Result<Duration, Fault> {
        self.order(Order::Launch, [limit, 0], serve).map(Duration::from_nanos)
    }

    fn order(&mut self, order: Order, [first, second]: [u64; 2], serve: Serve) -> Result<u64, Fault> {
        self.send([order as u64, first, second])?;
        while let Some(count) = self.receive()?.checked_sub(1) {
            let mut request = || {
                let (kind, address, data) = (self.receive()?, self.receive()?, self.receive()?);
                Ok(Request {
                    id: (kind >> 4) as usize,
                    is_store: kind & 8 > 0,
                    bytes: (kind & 7) as u32 + 1,
                    address,
                    data,
                })
            };
            let requests = (0..count / 3).map(|_| request()).collect::<Result<Vec<_>, _>>()?;
            // It would wait for ever for the answers.
            let answers = serve(&requests).inspect_err(|_| self.orders = None)?;
            self.send(
                answers.into_iter().flat_map(|answer| answer.map_or([0, 0], |(delay, data)| [delay.into(), data])),
            )?;
        }
        self.receive()
    }

    fn send(&mut self, numbers: impl IntoIterator<Item = u64>) -> Result<(), Fault> {
        let orders = self.orders.as_mut().ok_or_else(|| broken(io::ErrorKind::BrokenPipe.into()))?;
        numbers
            .into_iter()
            .try_for_each(|it| orders.write_all(&it.to_ne_bytes()))
            .and_then(|()| orders.flush())
            .map_err(broken)
    }

    fn receive(&mut self) -> Result<u64, Fault> {
        let mut bytes = [0; 8];
        self.answers.read_exact(&mut bytes).map(|()| u64::from_ne_bytes(bytes)).map_err(broken)
    }

    /// Ends it, and waits until its waveform is whole.
    pub(super) fn finish(&mut self) {
        self.orders = None;
        io::copy(&mut self.answers, &mut io::sink()).and_then(|_| self.child.wait()).ok();
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
