//! The engine's side of the launch protocol. `runtime/loom_runtime.c` is the other.

use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

use crate::Fault;

pub(super) const PAGE_BYTES: usize = 4096;
/// No message of the run-time library has a longer list.
const MAX_COUNT: u64 = 1 << 16;

pub(super) enum Message {
    /// The native kernel is about to run.
    Begin { kernel: usize },
    /// Addresses that it stored to, in order, each with the bytes that were there.
    Overwritten(Vec<(u64, Vec<u8>)>),
    /// It has returned `result`, and the simulation may start.
    Launch { result: u64, arguments: Vec<u64> },
}

#[derive(Clone, Copy)]
enum Request {
    Fetch = 1,
    Write = 2,
    Return = 3,
}

pub(super) struct Channel<'a> {
    reader: BufReader<&'a UnixStream>,
    writer: BufWriter<&'a UnixStream>,
    pub(super) should_stop: &'a dyn Fn() -> bool,
    is_closed: bool,
}

impl<'a> Channel<'a> {
    /// The socket has a read timeout, at which `should_stop` is asked.
    pub(super) fn new(socket: &'a UnixStream, should_stop: &'a dyn Fn() -> bool) -> Self {
        Self { reader: BufReader::new(socket), writer: BufWriter::new(socket), should_stop, is_closed: false }
    }

    /// Whether the program has gone.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub(super) fn receive(&mut self) -> Result<Message, Fault> {
        if (self.should_stop)() {
            return Err(Fault::Stopped);
        }
        match self.word()? {
            1 => Ok(Message::Begin { kernel: self.word()? as usize }),
            2 => self.list(Self::overwritten).map(Message::Overwritten),
            3 => Ok(Message::Launch { result: self.word()?, arguments: self.list(Self::word)? }),
            other => Err(Fault::Protocol(format!("it sent message {other}"))),
        }
    }

    /// Fills `page`, and says whether the program could read it.
    pub(super) fn fetch(&mut self, address: u64, page: &mut [u8; PAGE_BYTES]) -> Result<bool, Fault> {
        self.send(Request::Fetch, address, &[])?;
        self.fill(page)?;
        Ok(self.word()? != 0)
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.send(Request::Write, address, bytes)
    }

    pub(super) fn finish_launch(&mut self, result: u64) -> Result<(), Fault> {
        self.send(Request::Return, result, &[])
    }

    fn send(&mut self, request: Request, word: u64, bytes: &[u8]) -> Result<(), Fault> {
        let header = [request as u64, word, bytes.len() as u64].map(u64::to_le_bytes);
        let sent = self.writer.write_all(header.as_flattened()).and_then(|()| self.writer.write_all(bytes));
        let flushed = sent.and_then(|()| if matches!(request, Request::Write) { Ok(()) } else { self.writer.flush() });
        flushed.map_err(|cause| self.close(&cause))
    }

    fn overwritten(&mut self) -> Result<(u64, Vec<u8>), Fault> {
        let (address, size, old) = (self.word()?, self.word()?, self.word()?.to_le_bytes());
        Ok((address, old.get(..size as usize).ok_or_else(|| Fault::Protocol("a store is too wide".into()))?.into()))
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        match self.word()? {
            count @ ..=MAX_COUNT => (0..count).map(|_| item(self)).collect(),
            _ => Err(Fault::Protocol("a list is too long".into())),
        }
    }

    fn word(&mut self) -> Result<u64, Fault> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    fn fill(&mut self, mut bytes: &mut [u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            match self.reader.read(bytes) {
                Ok(0) => return Err(self.close(&ErrorKind::UnexpectedEof.into())),
                Ok(count) => bytes = &mut bytes[count..],
                Err(cause) if !matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    return Err(self.close(&cause));
                }
                Err(_) if (self.should_stop)() => return Err(Fault::Stopped),
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn close(&mut self, cause: &io::Error) -> Fault {
        self.is_closed = true;
        Fault::Protocol(cause.to_string())
    }
}
