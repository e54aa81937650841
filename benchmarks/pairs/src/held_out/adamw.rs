//! A step of the AdamW optimiser, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

#[derive(Clone, Copy, DeviceType)]
struct Settings {
    learning_rate: f32,
    beta1: f32,
    beta2: f32,
    correction1: f32,
    correction2: f32,
    epsilon: f32,
    weight_decay: f32,
}

struct Model {
    parameters: Buffer<f32>,
    gradients: Buffer<f32>,
    m: Buffer<f32>,
    v: Buffer<f32>,
}

#[derive(DeviceType)]
#[gpuca(from = &mut Model)]
struct Update<'a> {
    parameters: Items<'a, f32>,
    gradients: &'a [f32],
    m: Items<'a, f32>,
    v: Items<'a, f32>,
}

#[gpuca_fn]
fn decay(average: f32, sample: f32, beta: f32) -> f32 {
    beta * average + (1.0 - beta) * sample
}

struct AdamW;

#[gpuca_kernel(AdamW, default_kernel)]
fn adamw(settings: Settings, update: Update<'_>) {
    let Update {
        parameters,
        gradients,
        m,
        v,
    } = update;
    for (((i, parameter), (_, m)), (_, v)) in parameters.zip(m).zip(v) {
        let gradient = gradients[i];
        *m = decay(*m, gradient, settings.beta1);
        *v = decay(*v, gradient * gradient, settings.beta2);
        let (m_hat, v_hat) = (*m / settings.correction1, *v / settings.correction2);
        let step = m_hat / (v_hat.sqrt() + settings.epsilon) + settings.weight_decay * *parameter;
        *parameter -= settings.learning_rate * step;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n) = (bench.rt, bench.size(1 << 25, 1000));
    let (beta1, beta2, step) = (0.9_f32, 0.999_f32, 10);
    let settings = Settings {
        learning_rate: 1e-3,
        beta1,
        beta2,
        correction1: 1.0 - beta1.powi(step),
        correction2: 1.0 - beta2.powi(step),
        epsilon: 1e-8,
        weight_decay: 0.01,
    };
    let (parameters, gradients) = (bench.floats(n, -1.0, 1.0), bench.floats(n, -0.1, 0.1));
    let (m, v) = (bench.floats(n, -0.1, 0.1), bench.floats(n, 1e-4, 1e-2));

    let mut model = Model {
        parameters: rt.upload(&parameters)?,
        gradients: rt.upload(&gradients)?,
        m: rt.upload(&m)?,
        v: rt.upload(&v)?,
    };
    let (parameters, gradients) = (bench.twin(&parameters)?, bench.twin(&gradients)?);
    let (m, v) = (bench.twin(&m)?, bench.twin(&v)?);
    bench.time(
        || AdamW::run_kernel_call_interface(rt, Grid::items(n), settings, &mut model),
        &[launch!(
            adamw,
            [n.div_ceil(256)],
            [256],
            n as i32,
            settings.learning_rate,
            settings.beta1,
            settings.beta2,
            settings.correction1,
            settings.correction2,
            settings.epsilon,
            settings.weight_decay,
            parameters,
            gradients,
            m,
            v,
        )],
    )?;
    bench.same_bits(&model.m.to_vec()?, m)?;
    bench.same_bits(&model.v.to_vec()?, v)?;
    bench.same_bits(&model.parameters.to_vec()?, parameters)
}
