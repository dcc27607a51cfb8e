//! Finding, verifying and keeping the bytes of artifacts.

use std::collections::HashSet;
use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use image::{GenericImageView, ImageFormat, Rgb, RgbImage};
use rastro_engine::artifacts::{SearchFolders, Vault, reference_of};
use rastro_model::ArtifactState::*;
use rastro_model::{ArtifactClaim, FoundBytes};
use tempfile::TempDir;

/// A library in `home/`, and a log in `logs/`.
struct Disk(TempDir);

impl Disk {
    fn new() -> Self {
        let disk = Self(TempDir::new().unwrap());
        fs::create_dir(disk.path("logs")).unwrap();
        disk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and returns its reference.
    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        reference_of(&self.path(name)).unwrap()
    }

    fn vault(&self) -> Vault {
        Vault::new(&self.path("home"))
    }

    fn find(&self, reference: &str, path: Option<&str>) -> FoundBytes {
        self.find_in(&self.vault(), reference, path, &[])
    }

    fn find_in(&self, vault: &Vault, reference: &str, path: Option<&str>, folders: &[&str]) -> FoundBytes {
        let claim =
            ArtifactClaim { artifact_ref: reference.into(), path: path.map(String::from), media_type: None, place: 0 };
        let folders = folders.iter().map(|name| self.path(name)).collect();
        let finder = vault.finder();
        let found = finder.find(&[(&claim, &SearchFolders { log_folder: Some(self.path("logs")), folders })]).remove(0);
        finder.finish().unwrap();
        found
    }
}

fn picture(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let pixels = RgbImage::from_fn(width, height, |x, y| Rgb([(x * 7) as u8, (y * 5) as u8, (x * y) as u8]));
    pixels.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn each_state_is_told_apart() {
    let disk = Disk::new();
    let by_path = disk.put("logs/out/a.png", picture(30, 20, ImageFormat::Png));
    let by_hash = disk.put("logs/artifacts/deep/any name", "caption");
    let named_wrongly = disk.put("logs/out/b.png", "<html>502</html>");
    let elsewhere = disk.put("elsewhere/c.txt", "kept");

    assert_eq!(disk.find(&format!("{}...", &by_hash[..15]), None).state, Unverified);
    assert_eq!(disk.vault().path_of(&by_hash[7..]), None, "what is not verified is not copied");
    assert_eq!(disk.find(&by_path, Some("./out\\a.png")).dimensions, Some((30, 20)));
    disk.put("logs/out/a.txt", "overwritten");
    assert_eq!(disk.find(&by_hash, Some("out/a.txt")).state, Verified);
    assert_eq!(disk.find(&named_wrongly, Some("out/b.png")).state, Corrupt);
    assert_eq!(disk.find(&elsewhere, Some("out/a.png")).state, Changed);
    assert_eq!(disk.find(&elsewhere, Some("out/gone.png")), FoundBytes::MISSING);
    assert_eq!(disk.find("file-123", Some("out/a.png")).state, Missing);
    assert_eq!(disk.find_in(&disk.vault(), &elsewhere, None, &["elsewhere"]).state, Verified);
}

#[test]
fn a_short_reference_that_fits_several_files_shows_none() {
    let disk = Disk::new();
    let references: Vec<_> = (0..17).map(|n| disk.put(&format!("logs/artifacts/{n}"), n.to_string())).collect();
    let shared = references.iter().find(|a| references.iter().any(|b| b != *a && b[..8] == a[..8])).unwrap();
    let found = disk.find(&shared[..8], None);
    assert_eq!((found.state, found.hash), (Unverified, None));
}

#[test]
fn a_copy_outlives_its_folder_but_not_damage() {
    let disk = Disk::new();
    let reference = disk.put("logs/a.md", "approved");
    let first = disk.find(&reference, Some("a.md"));
    fs::remove_dir_all(disk.path("logs")).unwrap();
    assert_eq!(disk.find(&reference, Some("a.md")), first);
    fs::write(disk.vault().path_of(&reference[7..]).unwrap(), "tampered with").unwrap();
    assert_eq!(disk.find(&reference, Some("a.md")).state, Missing);
}

#[test]
fn nothing_outside_the_allowed_folders_is_read() {
    let disk = Disk::new();
    let secret = disk.put("private/secret.txt", "secret");
    let absolute = disk.path("private/secret.txt");
    let mut paths = vec!["../private/secret.txt", "x/../../private/secret.txt", absolute.to_str().unwrap()];
    #[cfg(unix)]
    {
        for (link, target) in [("file", "private/secret.txt"), ("artifacts", "private")] {
            std::os::unix::fs::symlink(disk.path(target), disk.path("logs").join(link)).unwrap();
        }
        disk.put("named/other", "other");
        std::os::unix::fs::symlink(&absolute, disk.path("named/link")).unwrap();
        paths.extend(["file", "artifacts/secret.txt"]);
    }
    for path in paths {
        let found = disk.find_in(&disk.vault(), &secret, Some(path), &["named"]);
        assert_eq!(found.state, Missing, "{path}");
        assert!(found.problem.unwrap().contains("leads out"), "{path}");
    }
    let inside = disk.put("logs/inside.txt", "inside");
    assert_eq!(disk.find(&inside, disk.path("logs/inside.txt").to_str()).state, Verified);
}

#[test]
fn every_format_decodes_and_half_of_it_does_not() {
    let disk = Disk::new();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Gif] {
        let bytes = picture(90, 60, format);
        let whole = disk.find(&disk.put("logs/a", &bytes), Some("a"));
        assert_eq!((whole.dimensions, whole.media_type.unwrap()), (Some((90, 60)), format.to_mime_type().into()));
        let half = disk.find(&disk.put("logs/b", &bytes[..bytes.len() / 2]), Some("b"));
        assert_eq!(half.state, Corrupt, "{format:?}");
    }
    assert_eq!(disk.find(&disk.put("logs/a.svg", "<svg/>"), Some("a.svg")).state, Verified);
}

#[test]
fn an_oversized_image_names_the_limit() {
    let disk = Disk::new();
    let mut gif = picture(4, 4, ImageFormat::Gif);
    gif[6..10].copy_from_slice(&[0x20, 0x4e, 0x20, 0x4e]);
    let found = disk.find(&disk.put("logs/huge.gif", gif), Some("huge.gif"));
    assert_eq!(found.state, Corrupt);
    assert_eq!(found.problem.unwrap(), "The image is 20000 × 20000, over the limit of 100 megapixels.");
}

#[test]
fn a_rotated_photo_is_measured_and_shown_upright() {
    let disk = Disk::new();
    let mut jpeg = picture(80, 40, ImageFormat::Jpeg);
    let quarter_turn = b"\xff\xe1\x00\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    jpeg.splice(2..2, quarter_turn.iter().copied());
    let found = disk.find(&disk.put("logs/photo.jpg", jpeg), Some("photo.jpg"));
    assert_eq!(found.dimensions, Some((40, 80)));
    let thumbnail = disk.vault().thumbnail(&found.hash.unwrap(), 20).unwrap();
    assert_eq!(image::load_from_memory(&thumbnail).unwrap().dimensions(), (10, 20));
}

#[test]
fn a_file_is_hashed_again_only_when_it_changes() {
    let disk = Disk::new();
    let real = disk.put("logs/artifacts/a", "first");
    disk.find(&real[..20], None);
    // A false memory shows whether the file is read.
    let (memory, planted) = (disk.path("home/artifacts/hashes.json"), "ab".repeat(32));
    fs::write(&memory, fs::read_to_string(&memory).unwrap().replace(&real[7..], &planted)).unwrap();
    assert_eq!(disk.find("sha256:abab", None).hash, Some(planted));
    disk.put("logs/artifacts/a", "second");
    assert_eq!(disk.find("sha256:abab", None).state, Missing);
}

#[test]
fn forgetting_leaves_no_trace() {
    let disk = Disk::new();
    let [kept, gone] = [10, 11].map(|side| {
        let name = format!("poster-{side}.png");
        let reference = disk.put(&format!("logs/{name}"), picture(side, side, ImageFormat::Png));
        let hash = disk.find(&reference, Some(&name)).hash.unwrap();
        disk.vault().thumbnail(&hash, 8).unwrap();
        hash
    });
    disk.vault().retain(&HashSet::from([kept.clone()])).unwrap();
    assert!(disk.vault().path_of(&kept).is_some());
    for entry in disk.path("home/artifacts").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let all = format!("{} {}", path.display(), String::from_utf8_lossy(&fs::read(&path).unwrap()));
        assert!(!all.contains(&gone) && !all.contains("poster-11"), "{}", path.display());
    }
}

#[test]
fn imports_are_checked_and_a_temporary_vault_copies_nothing() {
    let disk = Disk::new();
    let reference = disk.put("logs/a.txt", "true");
    let hash = &reference[7..];
    let temporary = Vault::temporary(&disk.path("scratch"), None);
    disk.find_in(&temporary, &reference, Some("a.txt"), &[]);
    assert!(temporary.path_of(hash).unwrap().ends_with("a.txt"));
    disk.put("logs/a.txt", "overwritten");
    assert_eq!(temporary.path_of(hash), None);

    assert!(disk.vault().import(hash, &mut &b"false"[..]).is_err());
    assert!(disk.vault().import("../escape", &mut &b"true"[..]).is_err());
    assert_eq!(disk.vault().path_of(hash), None);
    disk.vault().import(hash, &mut &b"true"[..]).unwrap();
    assert_eq!(disk.find(&reference, None).state, Verified);
}
