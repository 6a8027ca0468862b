//! Reading a file of bounded size, in the encodings that editors save.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, Place};

const MAX_TYPED_MEBIBYTES: u64 = 16;
const MAX_TEXT_MEBIBYTES: u64 = 256;
const MAX_MEBIBYTES: u64 = 4096;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    read_at_most(path, MAX_MEBIBYTES)
}

fn read_at_most(path: &Path, mebibytes: u64) -> Result<Vec<u8>, Error> {
    let read = || {
        let (file, limit) = (File::open(path)?, mebibytes << 20);
        let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
        // A pipe or a device has no size, and may have no end.
        if size <= limit {
            bytes.try_reserve_exact(size as usize)?;
            (&file).take(limit).read_to_end(&mut bytes)?;
        }
        match (&file).read(&mut [0])? {
            0 => Ok(bytes),
            _ => Err(io::Error::other(format!("it is over {mebibytes} MiB"))),
        }
    };
    read().map_err(|cause| Error::invalid(format!("cannot be read: {cause}")).at(Place::file(path)))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn read_text(path: &Path) -> Result<String, Error> {
    decode(path, &read_at_most(path, MAX_TEXT_MEBIBYTES)?)
}

/// The same for the formats that people type, whose parsers take many times a file's size.
pub fn read_short_text(path: &Path) -> Result<String, Error> {
    decode(path, &read_at_most(path, MAX_TYPED_MEBIBYTES)?)
}

fn decode(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    let utf16 = |body: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = body.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| Error::invalid("this is not valid UTF-16 text").at(Place::file(path)))
    };
    match bytes {
        [0xff, 0xfe, body @ ..] => utf16(body, u16::from_le_bytes),
        [0xfe, 0xff, body @ ..] => utf16(body, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, body @ ..] | body => str::from_utf8(body).map(str::to_owned).map_err(|fault| {
            let place = Place::at_offset(path, &String::from_utf8_lossy(body), fault.valid_up_to());
            Error::invalid("this is not UTF-8 text").at(place).help("save the file as UTF-8")
        }),
    }
}

/// In any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
