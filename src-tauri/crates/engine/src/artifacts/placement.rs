//! Lays one picture over another of a different size, in the way that makes them agree best.

use image::RgbaImage;
use serde::Serialize;
use ts_rs::TS;

/// How many points across and down are compared to judge a placement.
const PROBES: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[ts(export, rename = "PictureArea")]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub(super) fn sized((width, height): (f64, f64)) -> Self {
        Self { x: 0.0, y: 0.0, width, height }
    }

    pub(super) fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let right = (self.x + self.width).max(other.x + other.width);
        let bottom = (self.y + self.height).max(other.y + other.height);
        Self { x, y, width: right - x, height: bottom - y }
    }

    /// The same area, measured from the corner of `frame`.
    pub(super) fn within(self, frame: Self) -> Self {
        Self { x: self.x - frame.x, y: self.y - frame.y, ..self }
    }

    pub(super) fn scaled(self, scale: f64) -> Self {
        Self { x: self.x * scale, y: self.y * scale, width: self.width * scale, height: self.height * scale }
    }
}

/// Where the second picture lies, in the pixels of the first. It may have been stretched, padded, cropped, or
/// continued to the right and below, as a longer page is.
pub(super) fn place(a: &RgbaImage, size_a: (f64, f64), b: &RgbaImage, size_b: (f64, f64)) -> Area {
    let whole = Area::sized(size_a);
    let centred = |scale: f64| {
        let (width, height) = (size_b.0 * scale, size_b.1 * scale);
        Area { x: (size_a.0 - width) / 2.0, y: (size_a.1 - height) / 2.0, width, height }
    };
    let (across, down) = (size_a.0 / size_b.0, size_a.1 / size_b.1);
    [whole, Area::sized(size_b), centred(1.0), centred(across), centred(down)]
        .into_iter()
        .min_by_key(|area| disagreement(a, whole, b, *area))
        .unwrap_or(whole)
}

fn disagreement(a: &RgbaImage, area_a: Area, b: &RgbaImage, area_b: Area) -> u32 {
    let (left, top) = (area_a.x.max(area_b.x), area_a.y.max(area_b.y));
    let (width, height) = (area_a.width.min(area_b.width), area_a.height.min(area_b.height));
    let probes = || (0..PROBES).map(|probe| (f64::from(probe) + 0.5) / f64::from(PROBES));
    let points = probes().flat_map(|y| probes().map(move |x| (left + x * width, top + y * height)));
    let colour = |picture: &RgbaImage, area: Area, (x, y): (f64, f64)| {
        let pixel = |share: f64, count: u32| ((share * f64::from(count)) as u32).min(count - 1);
        let (x, y) = ((x - area.x) / area.width, (y - area.y) / area.height);
        picture.get_pixel(pixel(x, picture.width()), pixel(y, picture.height())).0
    };
    points
        .flat_map(|point| colour(a, area_a, point).into_iter().zip(colour(b, area_b, point)))
        .map(|(a, b)| u32::from(a.abs_diff(b)))
        .sum()
}
