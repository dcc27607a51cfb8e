//! Telling the noise of lossy compression from a change.
//!
//! JPEG and WebP store colour coarsely and ring around edges, so single pixels beside coloured text are far off. That
//! noise stays near an edge, spares the brightness, and evens out over a few pixels. A change does not.

use image::RgbaImage;

/// Noise stays within the blocks around an edge.
const BLOCK: u32 = 8;
/// Less contrast than this in a channel is no edge.
const EDGE: i32 = 48;
/// The most that noise does, down to a JPEG quality of about 60: to one pixel's brightness, to the mean brightness of
/// 3 × 3 pixels (plus a tenth of the edge's contrast), and to the mean of a channel over 7 × 7.
const PIXEL_BRIGHTNESS: i32 = 72;
const MEAN_BRIGHTNESS: i32 = 10;
const MEAN_CHANNEL: i32 = 64;

/// Red, green, blue and brightness.
type Shades = [i32; 4];
const BRIGHTNESS: usize = 3;

fn shades(picture: &RgbaImage, x: u32, y: u32) -> Shades {
    let [red, green, blue, _] = picture.get_pixel(x, y).0.map(i32::from);
    [red, green, blue, (299 * red + 587 * green + 114 * blue) / 1000]
}

/// Two pictures of one size, of which at least one was compressed with loss.
pub(super) struct Noise<'a> {
    pictures: [&'a RgbaImage; 2],
    blocks_across: u32,
    /// For each block, the contrast that both pictures have in it and the blocks around it. It is worked out on demand.
    contrasts: Vec<Option<Shades>>,
}

impl<'a> Noise<'a> {
    pub fn between(a: &'a RgbaImage, b: &'a RgbaImage) -> Self {
        let [across, down] = [a.width(), a.height()].map(|length| length.div_ceil(BLOCK));
        Self { pictures: [a, b], blocks_across: across, contrasts: vec![None; (across * down) as usize] }
    }

    /// Whether compression accounts for how the pictures differ at this pixel.
    pub fn explains(&mut self, x: u32, y: u32) -> bool {
        let [a, b] = self.pictures;
        if a.get_pixel(x, y)[3] != b.get_pixel(x, y)[3] || self.mean_gap(x, y, 0)[BRIGHTNESS] > PIXEL_BRIGHTNESS {
            return false;
        }
        let contrast = self.contrast(x / BLOCK, y / BLOCK);
        contrast.iter().any(|&channel| channel >= EDGE)
            && self.mean_gap(x, y, 1)[BRIGHTNESS] <= MEAN_BRIGHTNESS + contrast[BRIGHTNESS] / 10
            && self.mean_gap(x, y, 3).iter().all(|&channel| channel <= MEAN_CHANNEL)
    }

    fn around(&self, x: u32, y: u32, radius: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (width, height) = self.pictures[0].dimensions();
        let near = move |at: u32, length: u32| at.saturating_sub(radius)..length.min(at + radius + 1);
        near(y, height).flat_map(move |y| near(x, width).map(move |x| (x, y)))
    }

    fn mean_gap(&self, x: u32, y: u32, radius: u32) -> Shades {
        let (mut sums, mut count) = ([0; 4], 0);
        for (x, y) in self.around(x, y, radius) {
            let (a, b) = (shades(self.pictures[0], x, y), shades(self.pictures[1], x, y));
            (0..4).for_each(|at| sums[at] += a[at] - b[at]);
            count += 1;
        }
        sums.map(|sum| sum.abs() / count)
    }

    fn contrast(&mut self, column: u32, row: u32) -> Shades {
        let index = (row * self.blocks_across + column) as usize;
        let contrast = self.contrasts[index].unwrap_or_else(|| {
            let [a, b] = self.pictures.map(|picture| {
                let (mut low, mut high) = ([i32::MAX; 4], [0; 4]);
                for (x, y) in self.around(column * BLOCK + BLOCK / 2, row * BLOCK + BLOCK / 2, 2 * BLOCK) {
                    for (at, shade) in shades(picture, x, y).into_iter().enumerate() {
                        (low[at], high[at]) = (low[at].min(shade), high[at].max(shade));
                    }
                }
                [0, 1, 2, 3].map(|at| high[at] - low[at])
            });
            [0, 1, 2, 3].map(|at| a[at].min(b[at]))
        });
        *self.contrasts[index].insert(contrast)
    }
}
