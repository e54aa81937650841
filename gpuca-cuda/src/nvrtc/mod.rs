//! NVRTC, loaded at run time. It needs neither a GPU nor a driver.

mod choice;
mod places;

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::PathBuf,
    ptr,
    sync::OnceLock,
};

use libloading::Library;

pub use self::choice::{choose, survey};

/// Of NVRTC, or of the CUDA that a driver runs: major and minor.
pub type Version = (i32, i32);

type Handle = *mut c_void;
type Strings = *const *const c_char;

/// The pair of calls that fetch one product of a compilation.
struct Getter {
    size: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
    bytes: unsafe extern "C" fn(Handle, *mut u8) -> c_int,
}

pub struct Nvrtc {
    version: Version,
    /// The file that was loaded.
    path: PathBuf,
    /// What it compiles for, such as 90 for `sm_90`.
    architectures: Vec<c_int>,
    release: OnceLock<Result<String, String>>,
    create: unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    error_name: unsafe extern "C" fn(c_int) -> *const c_char,
    log: Getter,
    ptx: Getter,
    cubin: Getter,
    _library: Library,
    _builtins: Option<Library>,
}

/// What to compile to.
#[derive(Clone, Copy, Debug)]
pub enum Product {
    Ptx,
    Cubin,
}

impl Nvrtc {
    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: the file is the user's NVRTC, these are the signatures of `nvrtc.h`, and the
        // pointers are kept beside the library.
        unsafe {
            let library = Library::new(&path)?;
            let getter = |product: &str| -> Result<Getter, libloading::Error> {
                Ok(Getter {
                    size: *library.get(format!("nvrtcGet{product}Size").as_bytes())?,
                    bytes: *library.get(format!("nvrtcGet{product}").as_bytes())?,
                })
            };
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int =
                *library.get(b"nvrtcVersion")?;
            let mut version = (0, 0);
            get_version(&mut version.0, &mut version.1);
            let count_architectures: unsafe extern "C" fn(*mut c_int) -> c_int =
                *library.get(b"nvrtcGetNumSupportedArchs")?;
            let list_architectures: unsafe extern "C" fn(*mut c_int) -> c_int =
                *library.get(b"nvrtcGetSupportedArchs")?;
            let mut count = 0;
            count_architectures(&mut count);
            let mut architectures = vec![0; count as usize];
            list_architectures(architectures.as_mut_ptr());
            // NVRTC opens this by its bare name, which fails outside the loader's search path
            // unless it is loaded already.
            let builtins = path.with_file_name(places::HERE.builtins(version));
            Ok(Self {
                _builtins: Library::new(builtins).ok(),
                architectures,
                release: OnceLock::new(),
                version,
                path,
                create: *library.get(b"nvrtcCreateProgram")?,
                compile: *library.get(b"nvrtcCompileProgram")?,
                destroy: *library.get(b"nvrtcDestroyProgram")?,
                error_name: *library.get(b"nvrtcGetErrorString")?,
                log: getter("ProgramLog")?,
                ptx: getter("PTX")?,
                cubin: getter("CUBIN")?,
                _library: library,
            })
        }
    }

    /// The whole version, such as `12.8.93`. Only the header of its PTX has the patch number, so
    /// this compiles an empty source, which also shows that the library works.
    pub fn release(&self) -> Result<&str, String> {
        let release = self.release.get_or_init(|| {
            let ptx = self.compile("", &[], Product::Ptx)?;
            let ptx = String::from_utf8_lossy(&ptx);
            let release = ptx.lines().find_map(|line| line.split_once(", V"));
            let (_, release) = release.ok_or("its PTX names no version")?;
            Ok(release.trim().to_owned())
        });
        let broken = |error| format!("{} does not work: {error}", self.path.display());
        release.as_deref().map_err(broken)
    }

    /// An error holds the compiler's log.
    pub fn compile(
        &self,
        source: &str,
        options: &[String],
        product: Product,
    ) -> Result<Vec<u8>, String> {
        let c_string = |text: &str| CString::new(text).map_err(|error| error.to_string());
        let source = c_string(source)?;
        let options: Vec<_> = (options.iter())
            .map(|option| c_string(option))
            .collect::<Result<_, _>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

        let mut program = NvrtcProgram {
            nvrtc: self,
            handle: ptr::null_mut(),
        };
        let (name, none) = (c"kernel.cu".as_ptr(), ptr::null());
        // SAFETY: the strings end in nul, and there are no headers.
        self.check(unsafe {
            (self.create)(&mut program.handle, source.as_ptr(), name, 0, none, none)
        })?;
        // SAFETY: the program exists, and the count is that of the options.
        let status =
            unsafe { (self.compile)(program.handle, options.len() as c_int, options.as_ptr()) };
        if let Err(error) = self.check(status) {
            let log = program.fetch(&self.log)?;
            let log = String::from_utf8_lossy(&log);
            return Err(format!("{error}\n{}", log.trim_end_matches(['\0', '\n'])));
        }
        program.fetch(match product {
            Product::Ptx => &self.ptx,
            Product::Cubin => &self.cubin,
        })
    }

    fn check(&self, status: c_int) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC gives a static string for any number.
        let name = unsafe { CStr::from_ptr((self.error_name)(status)) };
        Err(name.to_string_lossy().into_owned())
    }
}

struct NvrtcProgram<'a> {
    nvrtc: &'a Nvrtc,
    handle: Handle,
}

impl NvrtcProgram<'_> {
    fn fetch(&self, getter: &Getter) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: the program exists.
        (self.nvrtc).check(unsafe { (getter.size)(self.handle, &mut size) })?;
        let mut bytes = vec![0; size];
        // SAFETY: there is room for the size that NVRTC gave.
        (self.nvrtc).check(unsafe { (getter.bytes)(self.handle, bytes.as_mut_ptr()) })?;
        Ok(bytes)
    }
}

impl Drop for NvrtcProgram<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and NVRTC refuses a null one.
        unsafe { (self.nvrtc.destroy)(&mut self.handle) };
    }
}
