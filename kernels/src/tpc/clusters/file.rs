//! The cluster finder's files.

use gpuca::Runtime;

use super::{
    ClusterSettings, DeviceDigits, DeviceFound, DeviceGains, Digits, Gains, find_clusters,
};
use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::step::Step;
use crate::tpc::table::Table;

/// `gpuca tpc clusters`.
pub struct ClustersStep {
    digits: DeviceDigits,
    gains: DeviceGains,
}

impl Step for ClustersStep {
    type Settings = ClusterSettings;
    type Input = (Gains, Digits);
    type Output = DeviceFound;

    fn read(file: &NpzReader, _: &ClusterSettings) -> Result<Self::Input> {
        Ok((Gains::read_if_present(file)?, Digits::read(file)?))
    }

    fn load(rt: &Runtime, (gains, digits): Self::Input, _: &ClusterSettings) -> Result<Self> {
        let (gains, digits) = (gains.upload(rt)?, digits.upload(rt)?);
        Ok(Self { digits, gains })
    }

    fn run(&mut self, rt: &Runtime, settings: &ClusterSettings) -> Result<DeviceFound> {
        find_clusters(rt, &self.digits, &self.gains, settings)
    }

    fn save(&self, found: &DeviceFound, file: &mut NpzWriter) -> Result<()> {
        found.download()?.write(file)
    }
}
