//! Where two pictures differ.

use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, Rgba, RgbaImage};
use serde::Serialize;
use ts_rs::TS;

use super::noise::Noise;
use super::picture;
use super::placement::{Area, place};
use crate::{Error, Result};

/// Larger pictures are shrunk to this before they are compared.
const WORKING_SIDE: u32 = 3072;
/// A channel may be off by this much, as after compression, without counting as a change.
const TOLERANCE: u8 = 24;
/// Changes are gathered on a grid with this many cells along its longer side, and cells this near join one region.
const CELLS: usize = 100;
const REACH: usize = 2;
const MOST_REGIONS: usize = 24;
const MARK: Rgba<u8> = Rgba([255, 45, 85, 255]);

/// Lengths are in the pixels of the first picture, from the corner of a frame that holds both.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(export)]
pub struct PictureDifference {
    pub frame: Area,
    pub a: Area,
    pub b: Area,
    /// The largest first, and only so many.
    pub regions: Vec<Area>,
    pub region_count: usize,
    /// The share of the frame's pixels that changed, from 0 to 1.
    pub changed_share: f64,
    /// Not one pixel differs, however faintly.
    pub identical: bool,
}

/// Both pictures in one frame, and which of its pixels differ.
pub(super) struct Overlaid {
    frame: Area,
    areas: [Area; 2],
    scale: f64,
    width: usize,
    changed: Vec<bool>,
    identical: bool,
}

impl Overlaid {
    pub fn new(a: &Path, b: &Path) -> Result<Self> {
        let is_lossy = picture::is_lossy(a) || picture::is_lossy(b);
        let load = |path| picture::fitted(path, WORKING_SIDE).map_err(Error::invalid);
        let ((a, size_a), (b, size_b)) = (load(a)?, load(b)?);
        let identical = size_a == size_b && size_a == a.dimensions() && a.as_raw() == b.as_raw();
        let [size_a, size_b] = [size_a, size_b].map(|(width, height)| (f64::from(width), f64::from(height)));
        let areas = [Area::sized(size_a), place(&a, size_a, &b, size_b)];
        let frame = areas[0].union(areas[1]);
        let areas = areas.map(|area| area.within(frame));

        // At the coarser of the two resolutions, where neither has detail that the other cannot have.
        let resampled = (areas[1].width, areas[1].height) != size_b;
        let scale = [size_b.0 / areas[1].width, size_b.1 / areas[1].height]
            .into_iter()
            .chain([f64::from(WORKING_SIDE) / frame.width.max(frame.height)])
            .fold(1.0, f64::min);
        let [width, height] = [frame.width, frame.height].map(|length| whole_pixels(length * scale));
        let [a, b] = [(a, areas[0]), (b, areas[1])].map(|(one, area)| lay_out(one, area.scaled(scale), width, height));
        let changed = changed_pixels(&a, &b, resampled, is_lossy.then(|| Noise::between(&a, &b)));
        Ok(Self { frame: frame.within(frame), areas, scale, width: width as usize, changed, identical })
    }

    pub fn difference(&self) -> PictureDifference {
        let mut regions = self.regions();
        let region_count = regions.len();
        regions.sort_by(|a, b| (b.width * b.height).total_cmp(&(a.width * a.height)));
        PictureDifference {
            frame: self.frame,
            a: self.areas[0],
            b: self.areas[1],
            regions: regions.iter().take(MOST_REGIONS).map(|region| region.scaled(1.0 / self.scale)).collect(),
            region_count,
            changed_share: self.changed_points().count() as f64 / self.changed.len() as f64,
            identical: self.identical,
        }
    }

    /// The changed pixels, on a clear ground of the frame's shape.
    pub fn mask(&self) -> RgbaImage {
        let mut mask = RgbaImage::new(self.width as u32, (self.changed.len() / self.width) as u32);
        self.changed_points().for_each(|(x, y)| mask.put_pixel(x as u32, y as u32, MARK));
        mask
    }

    fn changed_points(&self) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.changed.chunks(self.width).enumerate().filter(|(_, row)| row.contains(&true));
        rows.flat_map(|(y, row)| (0..row.len()).filter(|x| row[*x]).map(move |x| (x, y)))
    }

    fn regions(&self) -> Vec<Area> {
        let cell = self.width.max(self.changed.len() / self.width).div_ceil(CELLS);
        let mut cells = vec![None::<Area>; CELLS * CELLS];
        for (x, y) in self.changed_points() {
            let pixel = Area { x: x as f64, y: y as f64, width: 1.0, height: 1.0 };
            let bounds = &mut cells[y / cell * CELLS + x / cell];
            *bounds = Some(bounds.map_or(pixel, |bounds| bounds.union(pixel)));
        }
        let near = |index: usize| index.saturating_sub(REACH)..CELLS.min(index + REACH + 1);
        let mut regions = Vec::new();
        for seed in 0..cells.len() {
            let Some(mut region) = cells[seed].take() else { continue };
            let mut reached = vec![seed];
            while let Some(at) = reached.pop() {
                for other in near(at / CELLS).flat_map(|y| near(at % CELLS).map(move |x| y * CELLS + x)) {
                    if let Some(bounds) = cells[other].take() {
                        region = region.union(bounds);
                        reached.push(other);
                    }
                }
            }
            regions.push(region);
        }
        regions
    }
}

fn whole_pixels(length: f64) -> u32 {
    (length.round() as u32).max(1)
}

fn lay_out(mut picture: RgbaImage, area: Area, width: u32, height: u32) -> RgbaImage {
    let size = (whole_pixels(area.width), whole_pixels(area.height));
    if picture.dimensions() != size {
        picture = DynamicImage::from(picture).resize_exact(size.0, size.1, FilterType::Triangle).into_rgba8();
    }
    if size == (width, height) {
        return picture;
    }
    let mut canvas = RgbaImage::new(width, height);
    image::imageops::replace(&mut canvas, &picture, area.x.round() as i64, area.y.round() as i64);
    canvas
}

/// Resampling pales thin lines and moves edges a little. So then a colour only differs if the other picture has nothing
/// like it, nor anything to blend it from, in the pixels around.
fn changed_pixels(a: &RgbaImage, b: &RgbaImage, resampled: bool, mut noise: Option<Noise<'_>>) -> Vec<bool> {
    let (width, height) = a.dimensions();
    let mut changed = vec![false; width as usize * height as usize];
    let stands_out = |one: &RgbaImage, other: &RgbaImage, x: u32, y: u32, radius: u32| {
        let (colour, tolerance) = (visible(one.get_pixel(x, y)), if resampled { 2 * TOLERANCE } else { TOLERANCE });
        let (mut low, mut high) = ([u8::MAX; 4], [0; 4]);
        for y in y.saturating_sub(radius)..height.min(y + radius + 1) {
            for x in x.saturating_sub(radius)..width.min(x + radius + 1) {
                for (channel, value) in visible(other.get_pixel(x, y)).into_iter().enumerate() {
                    (low[channel], high[channel]) = (low[channel].min(value), high[channel].max(value));
                }
            }
        }
        (0..4)
            .any(|at| colour[at] < low[at].saturating_sub(tolerance) || colour[at] > high[at].saturating_add(tolerance))
    };
    let rows = a.as_raw().chunks(width as usize * 4).zip(b.as_raw().chunks(width as usize * 4));
    for (y, (row_a, row_b)) in (0..).zip(rows).filter(|(_, (a, b))| a != b) {
        let pixels = (0..).zip(row_a.chunks(4).zip(row_b.chunks(4)));
        for (x, _) in pixels.filter(|(_, (a, b))| a != b) {
            changed[y as usize * width as usize + x as usize] = stands_out(a, b, x, y, 0)
                && (!resampled || stands_out(a, b, x, y, 1) || stands_out(b, a, x, y, 1))
                && !noise.as_mut().is_some_and(|noise| noise.explains(x, y));
        }
    }
    changed
}

/// The colour under a clear pixel is not seen, so it does not count.
fn visible(&Rgba([red, green, blue, alpha]): &Rgba<u8>) -> [u8; 4] {
    let seen = |value: u8| (u16::from(value) * u16::from(alpha) / 255) as u8;
    [seen(red), seen(green), seen(blue), alpha]
}
