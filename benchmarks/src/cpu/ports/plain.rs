//! What the ports compute, as plain loops. Each fills one row of the output, given its number.

use super::kernels::{EPSILON, HEAD};

#[inline(always)]
pub fn softmax(n: usize, input: &[f32], row: usize, output: &mut [f32]) {
    let row = &input[row * n..][..n];
    let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut sum = 0.0;
    for (power, x) in output.iter_mut().zip(row) {
        *power = (x - largest).exp();
        sum += *power;
    }
    output.iter_mut().for_each(|power| *power /= sum);
}

#[inline(always)]
pub fn layer_norm(n: usize, input: &[f32], row: usize, output: &mut [f32]) {
    let row = &input[row * n..][..n];
    let mean = row.iter().sum::<f32>() / n as f32;
    let squares: f32 = row.iter().map(|x| (x - mean) * (x - mean)).sum();
    let scale = 1.0 / (squares / n as f32 + EPSILON).sqrt();
    for (normal, x) in output.iter_mut().zip(row) {
        *normal = (x - mean) * scale;
    }
}

#[inline(always)]
pub fn sum(n: usize, input: &[f32], row: usize, output: &mut [f32]) {
    output[0] = input[row * n..][..n].iter().sum();
}

#[inline(always)]
pub fn attention(n: usize, input: &[f32], row: usize, output: &mut [f32]) {
    let (query, tokens) = (&input[row * HEAD..][..HEAD], input.chunks_exact(HEAD));
    let (mut largest, mut sum, mut mixed) = (f32::MIN, 0.0, [0.0; HEAD]);
    for token in tokens.take(n) {
        let score: f32 = query.iter().zip(token).map(|(q, k)| q * k).sum();
        let larger = largest.max(score);
        let (decay, weight) = ((largest - larger).exp(), (score - larger).exp());
        sum = sum * decay + weight;
        largest = larger;
        for (part, value) in mixed.iter_mut().zip(token) {
            *part = *part * decay + weight * value;
        }
    }
    for (result, part) in output.iter_mut().zip(mixed) {
        *result = part / sum;
    }
}
