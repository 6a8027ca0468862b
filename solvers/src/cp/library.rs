//! CP-SAT's C API, which exchanges protobuf bytes. OR-Tools takes tens of milliseconds to load, so it is loaded on
//! first use. The `cp_sat` crate gives the protobuf types only: see `stand-in/cp_model.h`.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{ptr, slice};

use cp_sat::proto::{CpModelProto, CpSolverResponse, SatParameters};
use libloading::Library;
use prost::Message;

use crate::Stop;

type Solve = unsafe extern "C" fn(*mut c_void, *const u8, c_int, *const u8, c_int, *mut *mut u8, *mut c_int);

struct Api {
    new_env: unsafe extern "C" fn() -> *mut c_void,
    destroy_env: unsafe extern "C" fn(*mut c_void),
    stop_search: unsafe extern "C" fn(*mut c_void),
    solve: Solve,
    version: String,
    _library: Library,
}

static API: LazyLock<Result<Api, String>> = LazyLock::new(|| {
    let path = beside_highs("libortools.so.9").ok_or("the folder of the solver libraries was not found")?;
    load(&path).map_err(|error| format!("{} cannot be loaded: {error}", path.display()))
});

/// HiGHS comes from the OR-Tools wheel and is linked in, so wherever it was found, OR-Tools is too.
fn beside_highs(name: &str) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: dladdr fills `info` when it succeeds, with a file name that lives as long as the library is loaded.
    let file = unsafe {
        if libc::dladdr(highs_sys::Highs_create as *const c_void, info.as_mut_ptr()) == 0 {
            return None;
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    Some(Path::new(OsStr::from_bytes(file.to_bytes())).canonicalize().ok()?.with_file_name(name))
}

fn load(path: &Path) -> Result<Api, libloading::Error> {
    // SAFETY: these are the signatures of OR-Tools 9.15, and `Api` keeps the library loaded beside the pointers.
    unsafe {
        let library = Library::new(path)?;
        let number = |symbol: &str| library.get::<unsafe extern "C" fn() -> c_int>(symbol).map(|get| get());
        let major = number("_ZN19operations_research19OrToolsMajorVersionEv")?;
        let minor = number("_ZN19operations_research19OrToolsMinorVersionEv")?;
        Ok(Api {
            new_env: *library.get("SolveCpNewEnv")?,
            destroy_env: *library.get("SolveCpDestroyEnv")?,
            stop_search: *library.get("SolveCpStopSearch")?,
            solve: *library.get("SolveCpInterruptible")?,
            version: format!("{major}.{minor}"),
            _library: library,
        })
    }
}

pub(crate) fn version() -> Result<String, String> {
    Ok(API.as_ref()?.version.clone())
}

pub(super) fn solve(model: &CpModelProto, parameters: &SatParameters, stop: &Stop) -> Result<CpSolverResponse, String> {
    let api = API.as_ref()?;
    let (model, parameters) = (model.encode_to_vec(), parameters.encode_to_vec());
    let length = |bytes: &[u8]| c_int::try_from(bytes.len()).map_err(|_| "the model is over 2 GB");
    let (model_length, parameters_length) = (length(&model)?, length(&parameters)?);
    let (mut response, mut response_length) = (ptr::null_mut(), 0);
    // SAFETY: the environment outlives both the solve and the watcher, and stopping it from another thread is what
    // the API is for. The response is a malloc'ed buffer of the stated length, read before it is freed.
    unsafe {
        let env = AtomicPtr::new((api.new_env)());
        let env = || env.load(Ordering::Relaxed);
        stop.watching(
            || (api.stop_search)(env()),
            || {
                let (model, parameters) = (model.as_ptr(), parameters.as_ptr());
                (api.solve)(
                    env(),
                    model,
                    model_length,
                    parameters,
                    parameters_length,
                    &mut response,
                    &mut response_length,
                );
            },
        );
        (api.destroy_env)(env());
        if response.is_null() {
            return Err("CP-SAT gave no response".into());
        }
        let decoded = CpSolverResponse::decode(slice::from_raw_parts(response, response_length as usize));
        libc::free(response.cast());
        decoded.map_err(|error| error.to_string())
    }
}
