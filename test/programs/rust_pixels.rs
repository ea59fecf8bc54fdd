// Pixels that are moved as `i24`, and slice ranges whose ends are tested for overflow.
// FAST-VERSION: forced in blend_rows transpose score_heads
use std::hint::black_box;

#[inline(always)]
fn pack(pixel: [u8; 3]) -> u32 {
    u32::from_le_bytes([pixel[0], pixel[1], pixel[2], 0])
}

#[inline(never)]
fn blend_rows(width: usize, weights: &[f32], samples: &[u8], sums: &mut [f32]) {
    for x in 0..width {
        let mut sum = 0.0;
        for (y, weight) in weights.iter().enumerate() {
            let start = (y * width + x) * 3;
            sum += pack(samples[start..start + 3].try_into().unwrap()) as f32 * weight;
        }
        sums[x] = sum;
    }
}

#[inline(never)]
fn transpose(size: usize, source: &[[u8; 3]], target: &mut [[u8; 3]]) {
    for y in 0..size {
        for x in 0..size {
            let [red, green, blue, _] = (pack(source[y * size + x]) + 0x1234).to_le_bytes();
            target[x * size + y] = [red, green, blue];
        }
    }
}

#[inline(never)]
fn score_heads(
    query: &[f32],
    keys: &[f32],
    scores: &mut [f32],
    heads: usize,
    width: usize,
    count: usize,
) {
    let stride = heads * width;
    for head in 0..heads {
        let head_query = &query[head * width..(head + 1) * width];
        let head_scores = &mut scores[head * count..head * count + count];
        for t in 0..count {
            let start = t * stride + head * width;
            let products = head_query.iter().zip(&keys[start..start + width]).map(|(a, b)| a * b);
            head_scores[t] = products.sum::<f32>();
        }
    }
}

fn main() {
    let mut state = 1u32;
    let mut next_byte = || {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        (state >> 24) as u8
    };
    for size in black_box([0, 1, 3, 20, 45]) {
        let count = size * size;
        let pixels: Vec<_> = (0..count).map(|_| [next_byte(), next_byte(), next_byte()]).collect();
        let keys: Vec<_> = (0..3 * count).map(|_| f32::from(next_byte()) / 77.0).collect();
        let (mut target, mut sums) = (pixels.clone(), vec![0.0; 4 * size]);
        transpose(size, &pixels, &mut target);
        blend_rows(size, &keys[..size], target.as_flattened(), &mut sums);
        score_heads(&keys, &keys, &mut sums[size..], black_box(3), size, black_box(size));
        println!("{sums:?}");
    }
}
