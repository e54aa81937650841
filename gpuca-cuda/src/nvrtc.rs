//! NVRTC, loaded at run time. It needs neither a GPU nor a driver.

use std::{
    env,
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::PathBuf,
    ptr,
    sync::LazyLock,
};

use libloading::Library;

const FILE_NAMES: &[&str] = if cfg!(windows) {
    &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    &["libnvrtc.so.13", "libnvrtc.so.12"]
};

/// The variables that may hold the root of a CUDA installation.
const ROOT_VARIABLES: [&str; 4] = [
    "CUDA_PATH",
    "CUDA_HOME",
    "CUDA_LIBRARY_PATH",
    "CONDA_PREFIX",
];

const ADVICE: &str = "install the CUDA toolkit 12 or 13, or the package `cuda-nvrtc` of \
    conda-forge, and set GPUCA_NVRTC to the library's file if it is in an unusual place";

type Handle = *mut c_void;
type Strings = *const *const c_char;

/// The pair of calls that fetch one product of a compilation.
struct Getter {
    size: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
    bytes: unsafe extern "C" fn(Handle, *mut u8) -> c_int,
}

pub struct Nvrtc {
    /// Major and minor.
    pub version: (i32, i32),
    /// The file that was loaded.
    pub path: PathBuf,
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
    /// The process's one copy, or why there is none and what to install.
    pub fn get() -> Result<&'static Self, String> {
        static LOADED: LazyLock<Result<Nvrtc, String>> = LazyLock::new(Nvrtc::find);
        LOADED.as_ref().map_err(String::clone)
    }

    fn find() -> Result<Self, String> {
        if let Some(path) = env::var_os("GPUCA_NVRTC") {
            let refuse = |error| format!("GPUCA_NVRTC does not name NVRTC: {error}");
            return Self::load(path.into()).map_err(refuse);
        }
        let roots = ROOT_VARIABLES.into_iter().filter_map(env::var_os);
        let roots = roots.chain(["/usr/local/cuda".into(), "/opt/cuda".into()]);
        let folders =
            roots.flat_map(|root| ["lib64", "lib"].map(|lib| PathBuf::from(&root).join(lib)));
        // A bare name lets the system's loader search.
        (std::iter::once(PathBuf::new()).chain(folders))
            .flat_map(|folder| FILE_NAMES.iter().map(move |name| folder.join(name)))
            .find_map(|path| Self::load(path).ok())
            .ok_or_else(|| format!("NVRTC ({}) was not found: {ADVICE}", FILE_NAMES[0]))
    }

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
            // NVRTC opens this by its bare name, which fails outside the loader's search path
            // unless it is loaded already.
            let builtins = format!("libnvrtc-builtins.so.{}.{}", version.0, version.1);
            Ok(Self {
                _builtins: Library::new(path.with_file_name(builtins)).ok(),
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

        let mut program = Program {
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

struct Program<'a> {
    nvrtc: &'a Nvrtc,
    handle: Handle,
}

impl Program<'_> {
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

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again, and NVRTC refuses a null one.
        unsafe { (self.nvrtc.destroy)(&mut self.handle) };
    }
}
