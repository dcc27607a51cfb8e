//! Decoding pictures within a bounded amount of memory. Errors are sentences for the user.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbaImage};
use parking_lot::Mutex;

const MAX_PIXELS: u64 = 100_000_000;
/// The largest picture that is allowed, at 16 bits a channel, and a little for the decoder.
const MAX_MEMORY: u64 = MAX_PIXELS * 8 + (64 << 20);
/// Pictures that take more memory than this are decoded one at a time.
const LARGE: u64 = 24 << 20;
/// Room for a colour profile before the picture.
const WEBP_HEAD: u64 = 16 << 10;

static ONE_LARGE_PICTURE: Mutex<()> = Mutex::new(());
/// The others take these turns in rotation, because a page may ask for all of its thumbnails at once.
static TURNS: [Mutex<()>; 8] = [const { Mutex::new(()) }; 8];
static NEXT_TURN: AtomicUsize = AtomicUsize::new(0);

pub(super) fn is_supported(format: ImageFormat) -> bool {
    matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Gif)
}

pub(super) fn format_of(head: &[u8]) -> Option<ImageFormat> {
    image::guess_format(head).ok().filter(|format| is_supported(*format))
}

/// A WebP file is lossless if its picture lies in a `VP8L` chunk, and not in a `VP8 `.
pub(super) fn is_lossy(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(WEBP_HEAD).read_to_end(&mut head));
    match read.ok().and_then(|_| format_of(&head)) {
        Some(ImageFormat::WebP) => memchr::memmem::find(&head, b"VP8L").is_none(),
        format => format == Some(ImageFormat::Jpeg),
    }
}

/// The size of the upright picture, if all of it decodes.
pub(super) fn dimensions(path: &Path) -> Result<(u32, u32), String> {
    decode(path, |picture, orientation| upright_size(&picture, orientation))
}

/// The upright picture, shrunk if need be to fit in a square, and its size before that.
pub(super) fn fitted(path: &Path, side: u32) -> Result<(RgbaImage, (u32, u32)), String> {
    decode(path, |mut picture, orientation| {
        let size = upright_size(&picture, orientation);
        if size.0.max(size.1) > side {
            picture = picture.thumbnail(side, side);
        }
        picture.apply_orientation(orientation);
        (picture.into_rgba8(), size)
    })
}

fn decode<T>(path: &Path, reduce: impl FnOnce(DynamicImage, Orientation) -> T) -> Result<T, String> {
    let unreadable = |cause: std::io::Error| format!("The image cannot be read: {cause}.");
    let mut reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).map_err(unreadable)?;
    if reader.format() == Some(ImageFormat::Jpeg) && !jpeg_is_whole(&std::fs::read(path).map_err(unreadable)?) {
        return Err("The image does not decode: the file is cut short.".into());
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_MEMORY);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(format!("The image is {width} × {height}, over the limit of 100 megapixels."));
    }
    let _turn = match decoder.total_bytes() {
        ..=LARGE => TURNS[NEXT_TURN.fetch_add(1, Ordering::Relaxed) % TURNS.len()].lock(),
        _ => ONE_LARGE_PICTURE.lock(),
    };
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok(reduce(DynamicImage::from_decoder(decoder).map_err(explain)?, orientation))
}

fn explain(error: ImageError) -> String {
    match error {
        ImageError::Limits(_) => "The image is over the limit of 100 megapixels.".into(),
        ImageError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            "The image does not decode: the file is cut short.".into()
        }
        cause => format!("The image does not decode: {}.", cause.to_string().trim().trim_end_matches('.')),
    }
}

fn upright_size(picture: &DynamicImage, orientation: Orientation) -> (u32, u32) {
    use Orientation::*;
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (picture.height(), picture.width()),
        _ => (picture.width(), picture.height()),
    }
}

/// The decoder fills in what a JPEG lacks, so half a download would pass: its first scan must lead to an end marker.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    let mut at = 2;
    loop {
        match bytes.get(at..at + 4) {
            Some([0xff, 0xda, ..]) => return memchr::memmem::find(&bytes[at..], &[0xff, 0xd9]).is_some(),
            Some(&[0xff, 0xc0..=0xfe, high, low]) => at += 2 + usize::from(u16::from_be_bytes([high, low])),
            Some(_) => at += 1,
            None => return false,
        }
    }
}
