//! The tuning file, as people save and type it.

use super::tuning::{chosen, with_file};
use gpuca::{Result, Runtime};
use gpuca_tests::in_own_process;
use std::{fs, path::Path};

/// With the module's path. The table of `Tuned` gives the CPU another instance, whose `ID` is 2.
const KERNEL: &str = "suite::chains::tuning::Tuned";

fn chosen_with(path: &Path, autotune: bool) -> Result<u32> {
    chosen(&with_file(&Runtime::new("cpu")?, path, autotune)?)
}

fn chosen_by(bytes: impl AsRef<[u8]>) -> Result<u32> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    chosen_with(file.path(), false)
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let units = [0xFEFF].into_iter().chain(text.encode_utf16());
    units.flat_map(to_bytes).collect()
}

/// What the calling test prints to standard error. `None` in the process that runs it.
fn standard_error() -> Option<String> {
    let output = in_own_process()?;
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{errors}");
    Some(errors)
}

#[test]
fn every_spelling_is_read_alike_and_in_silence() -> Result<()> {
    if let Some(errors) = standard_error() {
        assert_eq!(errors, "");
        return Ok(());
    }
    let line = format!("cpu {KERNEL}<32, 3>");
    for text in [
        line.clone(),
        format!("\u{FEFF}{line}\r\n"),
        format!("# A remark\r{line}\r"),
        format!("# Two files, joined\n\u{FEFF}{line}\n\n"),
        format!("{line}  # measured on <Tuesday>\n"),
        format!("{line}#fast\n"),
        format!("{line} // fast\n# cpu {KERNEL}<32, 1>\n"),
        format!("\tCPU:\t{KERNEL} < 32,\t3 >,\n"),
        format!("cpu\u{A0}= \"{KERNEL}::default_kernel::<32,\u{A0}3>\"\n"),
        "cpu Tuned<32, 3>\n".to_owned(),
        format!("cpu {KERNEL}<32, 1>\n{line}\n"),
        format!("{line}\nsm_120 {KERNEL}<32, 1>\ncheck {KERNEL}<32, 1>\n"),
        format!("{line}\ncpu other_program::r#move::Split<'#'>\n"),
    ] {
        assert_eq!(chosen_by(&text)?, 3, "{text:?}");
    }
    for bytes in [
        utf16(&format!("{line}\r\n"), u16::to_le_bytes),
        utf16(&line, u16::to_be_bytes),
        [line.as_bytes(), b" # Gr\xF6\xDFe\n"].concat(),
    ] {
        assert_eq!(chosen_by(&bytes)?, 3, "{bytes:?}");
    }
    Ok(())
}

#[test]
fn a_senseless_line_is_named_once_and_costs_no_other() -> Result<()> {
    let senseless = [
        ("junk".to_owned(), "expected an architecture"),
        ("<<<<<<< HEAD".to_owned(), "expected an architecture"),
        (format!("{KERNEL}<32, 1>"), "expected an architecture"),
        (format!("cpu {KERNEL}<32, 1"), "expected an architecture"),
        (format!("sm90 {KERNEL}<32, 1>"), "this device's is `cpu`"),
        (format!("cpu {KERNEL}<7, 7>"), "`Tuned<32, 1>`"),
        (format!("sm_90 {KERNEL}"), "`Tuned<32, 1>`"),
        (format!("cpu {KERNEL}x<32, 1>"), "has no kernel"),
        ("cpu sweet::Tuned<32, 1>".to_owned(), "has no kernel"),
        (format!("cpu {KERNEL}<32, 1048576>"), "shared memory"),
    ];
    if let Some(errors) = standard_error() {
        for (number, (line, problem)) in (2..).zip(&senseless) {
            let place = format!("tuning.txt has `{line}` in line {number},");
            let named = |error: &str| error.contains(&place) && error.contains(problem);
            assert!(errors.lines().any(named), "{line}: {errors}");
        }
        assert_eq!(errors.lines().count(), senseless.len() + 1, "{errors}");
        return Ok(());
    }
    let mut text = format!("cpu {KERNEL}<32, 3>\n");
    text.extend(senseless.iter().flat_map(|(line, _)| [line, "\n"]));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    fs::write(&path, [text.as_bytes(), b"\xFF\0\x1B\n"].concat()).unwrap();
    assert_eq!(
        [chosen_with(&path, false)?, chosen_with(&path, true)?],
        [3, 3]
    );
    Ok(())
}

#[test]
fn a_line_of_zeros_costs_no_other() -> Result<()> {
    assert_eq!(chosen_by("\0\0\0\0\ncpu Tuned<32, 3>\n\0\0")?, 3);
    Ok(())
}

#[test]
fn saving_adds_a_line_in_the_files_style_and_keeps_every_byte() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    let old = format!("junk\r\ncpu {KERNEL}<7, 7> # Größe");
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{FEFF}{text}").into_bytes(),
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
        |text| utf16(text, u16::to_le_bytes),
    ];
    for encode in encodings {
        fs::write(&path, encode(&old)).unwrap();
        let id = chosen_with(&path, true)?;
        let width = if id % 2 == 0 { 64 } else { 32 };
        let new = format!("{old}\r\ncpu {KERNEL}<{width}, {id}>\r\n");
        assert_eq!(chosen_with(&path, true)?, id);
        assert_eq!(fs::read(&path).unwrap(), encode(&new));
    }
    Ok(())
}

#[test]
fn a_file_that_is_read_only_or_no_text_is_named_and_left_alone() -> Result<()> {
    if let Some(errors) = standard_error() {
        for problem in [
            "locked cannot be written",
            "data cannot be written: it is no text",
        ] {
            assert!(errors.contains(problem), "{errors}");
        }
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("locked", &b"# Mine\n"[..]),
        ("data", b"PK\x03\x04\0\0\na b\n"),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(name == "locked");
        fs::set_permissions(&path, permissions).unwrap();
        chosen_with(&path, true)?;
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
    Ok(())
}

#[test]
#[cfg(unix)]
fn saving_writes_through_a_dangling_link_and_keeps_the_mode() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, path] = ["link", "tuning.txt"].map(|name| folder.path().join(name));
    symlink("tuning.txt", &link).unwrap();
    chosen_with(&link, true)?;
    assert!(link.is_symlink() && fs::read_to_string(&path).unwrap().contains(KERNEL));

    fs::write(&path, "").unwrap();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o606)).unwrap();
    chosen_with(&link, true)?;
    assert!(fs::read_to_string(&path).unwrap().contains(KERNEL));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o606);
    Ok(())
}
