//! The library's `artifacts/` folder: copies named by their hash, thumbnails, and the memory of hashed files.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use image::{ImageFormat, RgbaImage};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::hash::{copy_and_hash, hash_text, is_hash};
use super::memory::{Fingerprint, Memory};
use super::{Finder, picture};
use crate::{Error, Result};

const FOLDER: &str = "artifacts";
const MEMORY: &str = "hashes.json";
const LOCK: &str = "lock";

/// The library's copies of verified bytes, their thumbnails, and its memory of hashed files. `Send` and `Sync`.
pub struct Vault {
    folder: PathBuf,
    /// The folder of another vault, which is only read.
    borrowed: Option<PathBuf>,
    makes_copies: bool,
    /// Bytes that were found and not copied, by hash.
    linked: Mutex<HashMap<String, (PathBuf, Fingerprint)>>,
}

impl Vault {
    /// The vault of the library in `home`.
    pub fn new(home: &Path) -> Self {
        Self { folder: home.join(FOLDER), borrowed: None, makes_copies: true, linked: Mutex::default() }
    }

    /// For a temporary library in `scratch`. It does not copy what it finds, and also reads the copies in `library`.
    pub fn temporary(scratch: &Path, library: Option<&Path>) -> Self {
        Self { borrowed: library.map(|home| home.join(FOLDER)), makes_copies: false, ..Self::new(scratch) }
    }

    /// Starts one pass over many runs, such as an `add`. Each folder is listed once in a pass.
    pub fn finder(&self) -> Finder<'_> {
        Finder::new(self)
    }

    /// Where the bytes with this hash can be read, if they were found.
    pub fn path_of(&self, hash: &str) -> Option<PathBuf> {
        if !is_hash(hash) {
            return None;
        }
        self.copy_folders().map(|folder| folder.join(hash)).find(|copy| copy.is_file()).or_else(|| {
            let (file, fingerprint) = self.linked.lock().get(hash)?.clone();
            (Fingerprint::of(&file) == Some(fingerprint)).then_some(file)
        })
    }

    /// Keeps bytes from an export, if they have this hash.
    pub fn import(&self, hash: &str, bytes: &mut dyn Read) -> Result<()> {
        let _turn = self.lock(File::lock_shared)?;
        self.write(hash, |copy| {
            if copy_and_hash(bytes, copy)? == hash {
                Ok(())
            } else {
                Err(io::Error::other("the bytes do not have the hash that names them"))
            }
        })
    }

    /// Keeps a picture that lay inside a log, once, and gives its `artifact_ref`.
    pub(crate) fn keep_bytes(&self, bytes: &[u8]) -> Result<String> {
        let hash = hash_text(bytes);
        if !self.folder.join(&hash).is_file() {
            let _turn = self.lock(File::lock_shared)?;
            self.write(&hash, |copy| copy.write_all(bytes))?;
        }
        Ok(format!("sha256:{hash}"))
    }

    /// Deletes every copy, thumbnail and remembered hash but these, for good.
    pub fn retain(&self, hashes: &HashSet<String>) -> Result<()> {
        self.linked.lock().retain(|hash, _| hashes.contains(hash));
        if !self.folder.exists() {
            return Ok(());
        }
        let _turn = self.lock(File::lock)?;
        for entry in self.folder.read_dir().map_err(Error::at(&self.folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_wanted = name == LOCK || name == MEMORY || name.get(..64).is_some_and(|hash| hashes.contains(hash));
            if !is_wanted && !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path()).map_err(Error::at(&entry.path()))?;
            }
        }
        self.change_memory(|memory| memory.retain(|hash| hashes.contains(hash)))
    }

    /// The picture as an upright PNG that fits in a square of this side.
    pub fn thumbnail(&self, hash: &str, side: u32) -> Result<Vec<u8>> {
        let original = self.require(hash)?;
        let name = format!("{hash}-{side}.png");
        if let Ok(cached) = fs::read(self.folder.join(&name)) {
            return Ok(cached);
        }
        let png = encode(&picture::fitted(&original, side).map_err(Error::invalid)?.0)?;
        let _turn = self.lock(File::lock_shared)?;
        // Bytes that were forgotten meanwhile, or were never copied into the library, must leave no likeness there.
        if !self.makes_copies || self.folder.join(hash).exists() {
            self.write(&name, |file| file.write_all(&png))?;
        }
        Ok(png)
    }

    pub(super) fn require(&self, hash: &str) -> Result<PathBuf> {
        self.path_of(hash).ok_or_else(|| Error::not_found("The bytes of this artifact are not in the library."))
    }

    pub(super) fn copy_folders(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.folder).chain(&self.borrowed)
    }

    /// Takes in a verified file, and says where its bytes are now.
    pub(super) fn keep(&self, hash: &str, file: &Path) -> Result<PathBuf> {
        self.link(hash, file);
        if !self.makes_copies {
            return Ok(file.into());
        }
        self.import(hash, &mut File::open(file).map_err(Error::at(file))?)?;
        Ok(self.folder.join(hash))
    }

    pub(super) fn link(&self, hash: &str, file: &Path) {
        self.linked.lock().extend(Fingerprint::of(file).map(|fingerprint| (hash.into(), (file.into(), fingerprint))));
    }

    pub(super) fn recall(&self) -> Memory {
        let mut memory = self.borrowed.as_ref().map(|folder| Memory::load(&folder.join(MEMORY))).unwrap_or_default();
        memory.extend(Memory::load(&self.folder.join(MEMORY)));
        memory
    }

    /// Adds to what is on disk now, so that neither another process's work nor its forgetting is undone.
    pub(super) fn remember(&self, learnt: Memory) -> Result<()> {
        if learnt.is_empty() {
            return Ok(());
        }
        let _turn = self.lock(File::lock)?;
        self.change_memory(|memory| memory.extend(learnt))
    }

    fn change_memory(&self, change: impl FnOnce(&mut Memory)) -> Result<()> {
        let mut memory = Memory::load(&self.folder.join(MEMORY));
        change(&mut memory);
        self.write(MEMORY, |file| file.write_all(&serde_json::to_vec(&memory)?))
    }

    /// Waits for other processes. The lock lasts until the file is dropped.
    fn lock(&self, take: fn(&File) -> io::Result<()>) -> Result<File> {
        let path = self.folder.join(LOCK);
        fs::create_dir_all(&self.folder).map_err(Error::at(&self.folder))?;
        let file = File::options().read(true).append(true).create(true).open(&path).map_err(Error::at(&path))?;
        take(&file).map_err(Error::at(&path))?;
        Ok(file)
    }

    /// The file appears whole or not at all.
    fn write(&self, name: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let path = self.folder.join(name);
        let mut file = NamedTempFile::new_in(&self.folder).map_err(Error::at(&self.folder))?;
        fill(file.as_file_mut()).map_err(Error::at(&path))?;
        file.persist(&path).map(drop).map_err(Error::at(&path))
    }
}

pub(super) fn encode(picture: &RgbaImage) -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).map_err(Error::invalid)?;
    Ok(png.into_inner())
}
