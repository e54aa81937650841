//! Runs one kernel on CubeCL's CUDA runtime, as `../src/gpu/cubecl.rs` directs.
//!
//! Usage: `gpuca-cubecl-baseline KERNEL N INPUT_LEN OUTPUT_LEN BLOCKS_X BLOCKS_Y THREADS_X THREADS_Y`
//!
//! It reads the input's bytes, and writes the output's. Then it reads one number a line, and answers
//! with the seconds that a graph of so many launches takes.

mod kernels;

use std::{
    collections::{HashMap, hash_map::Entry},
    env,
    error::Error,
    io::{self, Read, Write},
    time::Instant,
};

use cubecl::{
    bytes::Bytes, client::Graph, cuda::CudaRuntime, future::block_on, prelude::*, server::Handle,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Case {
    client: ComputeClient<CudaRuntime>,
    kernel: String,
    n: usize,
    /// Each with its number of 32-bit items.
    buffers: [(Handle, usize); 2],
    blocks: CubeCount,
    threads: CubeDim,
}

impl Case {
    fn arguments(&self) -> [BufferArg<CudaRuntime>; 2] {
        // SAFETY: `main` allocates each buffer with its length.
        (self.buffers.clone())
            .map(|(handle, len)| unsafe { BufferArg::from_raw_parts(handle, len) })
    }

    fn launch(&self) -> Result<()> {
        let [input, output] = self.arguments();
        let (client, blocks, threads) = (&self.client, self.blocks.clone(), self.threads);
        macro_rules! launch_one_of {
            ($($kernel:ident),*) => {
                match self.kernel.as_str() {
                    // SAFETY: gpuca has run the same indices, with checks, on buffers of these lengths.
                    $(stringify!($kernel) => unsafe {
                        kernels::$kernel::launch_unchecked(client, blocks, threads, self.n, input, output)
                    })*
                    other => return Err(format!("no kernel is called `{other}`").into()),
                }
            };
        }
        launch_one_of!(transpose, reduction, stencil, histogram, product, n_body);
        Ok(())
    }

    /// What one launch makes of an output of zeros.
    fn result(&self) -> Result<Bytes> {
        let ([_, argument], (output, len)) = (self.arguments(), &self.buffers[1]);
        let blocks = CubeCount::new_1d(len.div_ceil(256).try_into()?);
        kernels::clear::launch(&self.client, blocks, CubeDim::new_1d(256), argument);
        self.launch()?;
        Ok(self.client.read_one(output.clone())?)
    }

    fn record(&self, launches: u32) -> Result<Graph<CudaRuntime>> {
        let queue = || (0..launches).try_for_each(|_| self.launch());
        // CubeCL wants a warm-up run, in which it allocates what the graph will need.
        self.client.graph_prepare()?;
        queue()?;
        block_on(self.client.sync())?;
        self.client.start_capture()?;
        queue()?;
        Ok(self.client.stop_capture()?)
    }

    fn time(&self, graph: &Graph<CudaRuntime>) -> Result<f64> {
        // On CubeCL's own thread, which otherwise sleeps for 150 µs between looks at its queue.
        let seconds = self.client.exclusive(|| {
            let start = Instant::now();
            // SAFETY: the case keeps both buffers, and nothing else uses them meanwhile.
            unsafe { graph.replay() };
            block_on(self.client.sync()).map(|()| start.elapsed().as_secs_f64())
        })??;
        Ok(seconds)
    }
}

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let kernel = arguments.next().unwrap_or_default();
    let numbers: Vec<u32> = arguments
        .map(|text| text.parse())
        .collect::<std::result::Result<_, _>>()?;
    let [
        n,
        input_len,
        output_len,
        blocks_x,
        blocks_y,
        threads_x,
        threads_y,
    ] = numbers[..]
    else {
        return Err(
            "expected a kernel and seven numbers; gpuca-benchmarks runs this program".into(),
        );
    };
    let [n, input_len, output_len] = [n, input_len, output_len].map(|size| size as usize);
    let client = CudaRuntime::client(&Default::default());
    let mut input = vec![0; 4 * input_len];
    io::stdin().read_exact(&mut input)?;
    let case = Case {
        buffers: [
            (client.create(Bytes::from_bytes_vec(input)), input_len),
            (client.empty(4 * output_len), output_len),
        ],
        client,
        kernel,
        n,
        blocks: CubeCount::new_2d(blocks_x, blocks_y),
        threads: CubeDim::new_2d(threads_x, threads_y),
    };

    io::stdout().write_all(&case.result()?)?;
    io::stdout().flush()?;

    let mut graphs = HashMap::new();
    for line in io::stdin().lines() {
        let launches = line?.parse()?;
        let graph = match graphs.entry(launches) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(case.record(launches)?),
        };
        println!("{}", case.time(graph)?);
    }
    Ok(())
}
