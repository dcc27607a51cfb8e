//! Previews, and the difference between two pictures or two texts.

use std::io::Cursor;

use image::imageops::{self, FilterType};
use image::{ImageFormat, Rgb, RgbImage};
use rastro_engine::artifacts::{ArtifactDifference, Vault};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

fn vault_with<const N: usize>(files: [&[u8]; N]) -> (TempDir, Vault, [String; N]) {
    let home = TempDir::new().unwrap();
    let vault = Vault::new(home.path());
    let hashes = files.map(|mut bytes| {
        let hash = hex::encode(Sha256::digest(bytes));
        vault.import(&hash, &mut bytes).unwrap();
        hash
    });
    (home, vault, hashes)
}

fn poster() -> RgbImage {
    RgbImage::from_fn(200, 160, |x, y| {
        let on_plate = (x as i32 - 70).pow(2) + (y as i32 - 60).pow(2) < 1600;
        if on_plate { Rgb([240, 230, 200]) } else { Rgb([20, 70 + (y / 4) as u8, 60]) }
    })
}

fn stamped(mut picture: RgbImage, [x, y, width, height]: [u32; 4]) -> RgbImage {
    imageops::replace(&mut picture, &RgbImage::from_pixel(width, height, Rgb([250, 20, 20])), x.into(), y.into());
    picture
}

fn encoded(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// The regions in which a picture differs from the poster, and whether no pixel does.
fn against_poster(picture: &RgbImage, format: ImageFormat) -> (Vec<[u32; 4]>, bool) {
    let (_home, vault, [a, b]) = vault_with([&encoded(&poster(), ImageFormat::Png), &encoded(picture, format)]);
    let ArtifactDifference::Pictures(difference) = vault.difference(&a, &b).unwrap() else { panic!("two pictures") };
    let regions = difference.regions.iter().map(|area| [area.x, area.y, area.width, area.height]);
    (regions.map(|sides| sides.map(|side| side.round() as u32)).collect(), difference.identical)
}

#[test]
fn changes_are_outlined_exactly_the_largest_first() {
    let changed = stamped(stamped(poster(), [5, 5, 1, 1]), [140, 110, 30, 20]);
    assert_eq!(against_poster(&changed, ImageFormat::Png), (vec![[140, 110, 30, 20], [5, 5, 1, 1]], false));
}

#[test]
fn another_encoding_or_size_is_no_change() {
    assert_eq!(against_poster(&poster(), ImageFormat::WebP), (vec![], true));
    for (width, height) in [(100, 80), (330, 264), (200, 200)] {
        let resized = imageops::resize(&poster(), width, height, FilterType::Lanczos3);
        assert_eq!(against_poster(&resized, ImageFormat::Png), (vec![], false), "{width}");
    }
}

#[test]
fn lettering_drawn_at_two_sizes_is_no_change() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/examples/approvals/artifacts");
    let [small, large] = ["brunch-draft", "brunch"].map(|name| std::fs::read(format!("{folder}/{name}.png")).unwrap());
    let (_home, vault, [a, b]) = vault_with([&small, &large]);
    let ArtifactDifference::Pictures(difference) = vault.difference(&a, &b).unwrap() else { panic!("two pictures") };
    assert_eq!(difference.regions, []);
}

/// Strokes two pixels wide, as of lettering. `gap` leaves one of them out.
fn lettering(paper: [u8; 3], ink: [u8; 3], gap: bool) -> RgbImage {
    RgbImage::from_fn(200, 160, |x, y| {
        let is_stroke = (21..121).contains(&x) && (41..61).contains(&y) && (x % 9 < 2 || y == 50);
        Rgb(if is_stroke && !(gap && (63..65).contains(&x)) { ink } else { paper })
    })
}

/// Stores each 2 × 2 pixels with one colour and their own brightness, as most JPEG encoders do, though not this one.
fn subsampled(picture: &RgbImage) -> RgbImage {
    let brightness = |[red, green, blue]: [f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let square = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(dx, dy)| picture[((x & !1) + dx, (y & !1) + dy)]);
        let mean = [0, 1, 2].map(|at| square.iter().map(|pixel| f32::from(pixel[at])).sum::<f32>() / 4.0);
        let own = brightness(picture[(x, y)].0.map(f32::from));
        Rgb(mean.map(|channel| (channel + own - brightness(mean)) as u8))
    })
}

#[test]
fn jpeg_noise_around_coloured_text_is_no_change_but_a_stroke_or_a_tint_is() {
    for (paper, ink) in [([255; 3], [220, 0, 0]), ([0, 0, 200], [255, 220, 0]), ([0, 0, 255], [255, 0, 0])] {
        let original = encoded(&lettering(paper, ink, false), ImageFormat::Png);
        let regions = |picture: RgbImage| {
            let (_home, vault, [a, b]) = vault_with([&original, &encoded(&subsampled(&picture), ImageFormat::Jpeg)]);
            let ArtifactDifference::Pictures(found) = vault.difference(&a, &b).unwrap() else { panic!("two pictures") };
            found.regions
        };
        assert_eq!(regions(lettering(paper, ink, false)), [], "{ink:?}");
        let [stroke] = regions(lettering(paper, ink, true))[..] else { panic!("one stroke of {ink:?}") };
        assert!((58.0..=63.0).contains(&stroke.x) && stroke.width <= 10.0, "{stroke:?}");
        assert_eq!(regions(lettering(paper.map(|channel| channel.abs_diff(40)), ink, false)).len(), 1);
    }
}

#[test]
fn a_change_is_found_across_sizes() {
    let smaller = stamped(imageops::resize(&poster(), 100, 80, FilterType::Triangle), [70, 55, 15, 10]);
    assert_eq!(against_poster(&smaller, ImageFormat::Png).0, [[140, 110, 30, 20]]);

    let mut longer = RgbImage::from_pixel(200, 200, Rgb([255; 3]));
    imageops::replace(&mut longer, &poster(), 0, 0);
    assert_eq!(against_poster(&longer, ImageFormat::Png).0, [[0, 160, 200, 40]]);

    let cropped = imageops::crop_imm(&poster(), 20, 0, 160, 160).to_image();
    assert_eq!(against_poster(&cropped, ImageFormat::Png).0, [[0, 0, 20, 160], [180, 0, 20, 160]]);
}

#[test]
fn texts_differ_by_line_whatever_their_line_ends() {
    let (_home, vault, [a, b]) = vault_with([b"Brunch\n$18\nSunday\n", b"Brunch\r\n$13\r\nSunday"]);
    let ArtifactDifference::Texts(difference) = vault.difference(&a, &b).unwrap() else { panic!("two texts") };
    let lines: Vec<_> = difference.hunks[0].iter().map(|line| (line.a, line.b, line.text.as_str())).collect();
    let expected = [(Some(1), Some(1), "Brunch"), (Some(2), None, "$18"), (None, Some(2), "$13")];
    assert_eq!((&lines[..3], difference.added, difference.removed), (&expected[..], 1, 1));
}

#[test]
fn only_pictures_are_served_and_only_texts_are_read() {
    let png = encoded(&poster(), ImageFormat::Png);
    let (_home, vault, [page, picture, long]) = vault_with([b"<svg onload='x'/>", &png, &vec![b'a'; 100_000]]);
    assert_eq!(vault.picture(&picture).unwrap(), (png, "image/png"));
    assert!(vault.picture(&page).is_err() && vault.picture("../hashes.json").is_err());
    assert_eq!(vault.text(&page).unwrap().unwrap().text, "<svg onload='x'/>");
    assert_eq!(vault.text(&picture).unwrap(), None);
    assert!(vault.text(&long).unwrap().unwrap().cut);
    assert_eq!(vault.difference(&page, &picture).unwrap(), ArtifactDifference::Other);
}
