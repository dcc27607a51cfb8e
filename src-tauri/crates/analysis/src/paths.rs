//! Paths as a log spells them. They are resolved by spelling alone, since the files are on the agent's machine.

/// The drive of `C:\x` or `c:/x`, in upper case.
pub(crate) fn drive(path: &str) -> Option<char> {
    match path.as_bytes() {
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic() => {
            Some(letter.to_ascii_uppercase().into())
        }
        _ => None,
    }
}

pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || drive(path).is_some()
}

/// With `/` between its parts, no `.`, and `..` only at the start of a relative path.
pub(crate) fn resolve(path: &str) -> String {
    let (root, rest) = match drive(path) {
        Some(letter) => (format!("{letter}:/"), &path[2..]),
        None => (if is_absolute(path) { "/" } else { "" }.to_owned(), path),
    };
    let mut parts = Vec::new();
    for part in rest.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && root.is_empty() {
            parts.push(part);
        }
    }
    root + &parts.join("/")
}

/// Where a path leads from a folder. One that starts at the root, the home or a variable stays as it is.
pub(crate) fn join(folder: Option<&str>, path: &str) -> String {
    match folder {
        Some(folder) if !is_absolute(path) && !path.starts_with(['~', '$']) => resolve(&format!("{folder}/{path}")),
        _ => path.to_owned(),
    }
}

/// The resolved path from a resolved folder, if it lies in that folder. Windows ignores letter case.
pub(crate) fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let folder = folder.trim_end_matches('/');
    let (start, rest) = path.split_at_checked(folder.len())?;
    let is_same = start == folder || drive(folder).is_some() && start.eq_ignore_ascii_case(folder);
    rest.strip_prefix('/').filter(|_| is_same)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_is_a_root_in_either_case() {
        assert_eq!(resolve(r"c:\shop\..\..\a.py"), "C:/a.py");
        assert_eq!(join(Some("/shop"), r"D:\a.py"), r"D:\a.py");
        assert_eq!(inside("C:/Shop/a.py", &resolve(r"c:\shop\")), Some("a.py"));
        assert_eq!(inside("/Shop/a.py", "/shop"), None);
        assert_eq!(inside("/shop-old/a.py", "/shop"), None);
    }
}
