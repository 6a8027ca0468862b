//! Passing a program's standard streams on, and keeping a copy.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// What has passed from one stream to another so far.
pub(super) struct Tee {
    passed: Arc<Mutex<Vec<u8>>>,
    copier: JoinHandle<()>,
}

impl Tee {
    pub(super) fn new(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) -> Self {
        let passed = Arc::new(Mutex::new(Vec::new()));
        let (kept, mut buffer) = (Arc::clone(&passed), vec![0; 1 << 16]);
        let copier = std::thread::spawn(move || {
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                kept.lock().expect("no holder panics").extend(&buffer[..count]);
                if to.write_all(&buffer[..count]).and_then(|()| to.flush()).is_err() {
                    break;
                }
            }
        });
        Self { passed, copier }
    }

    pub(super) fn taken(self, patience: Duration) -> Vec<u8> {
        let started = Instant::now();
        while !self.copier.is_finished() && started.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::mem::take(&mut self.passed.lock().expect("no holder panics"))
    }
}

/// Input is read before the program asks for it, and to read a terminal from the background would stop the whole job.
pub(super) struct Foreground(pub(super) io::Stdin);

impl Read for Foreground {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while rustix::termios::tcgetpgrp(&self.0).is_ok_and(|group| group != rustix::process::getpgrp()) {
            std::thread::sleep(Duration::from_millis(50));
        }
        self.0.read(buffer)
    }
}
