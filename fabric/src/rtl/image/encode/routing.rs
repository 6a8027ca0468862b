//! The settings of switches, boundaries and FIFOs.

use std::collections::{BTreeMap, BTreeSet};

use loom_model::Error;
use loom_model::configuration::Configuration;
use loom_model::fabric::{Body, Discipline, Fifo, Input, Output};

use super::Encoder;
use crate::rtl::parts::MOST_ROOM_BITS;

impl Encoder<'_> {
    /// Tables are filled in the order of their tags.
    pub(super) fn set_switches(&mut self) -> Result<(), Error> {
        let Configuration { crosspoints, boundaries, buffered, .. } = self.configuration;
        let rows = BTreeSet::from_iter(crosspoints.keys().filter_map(|&(output, tag)| Some((output.0, tag?))));
        for (&(Output(switch, output), tag), Input(_, input)) in crosspoints {
            let row = rows.range((switch, 0)..(switch, tag.unwrap_or(0))).count() as u32;
            tag.map(|tag| self.set_at(switch, "row_tags", row, tag)).transpose()?;
            self.choose(switch, &format!("out{output}_source"), row, &format!("in{input}"))?;
        }
        for (&(boundary, old), new) in boundaries {
            let (entry, new) = (boundaries.range((boundary, None)..(boundary, old)).count() as u32, new.unwrap_or(0));
            match old {
                None => self.set(boundary, "tag", new)?,
                Some(old) => [("is_used", 1), ("from", old), ("to", new)]
                    .into_iter()
                    .try_for_each(|(name, value)| self.set_at(boundary, name, entry, value))?,
            }
        }
        buffered.iter().try_for_each(|&fifo| self.set(fifo, "is_on", true))
    }

    pub(super) fn set_channels(&mut self) -> Result<(), Error> {
        let (consumers, mut tags) = (self.fabric.consumers(), BTreeMap::<Output, BTreeSet<u32>>::new());
        for &port in self.configuration.results.keys() {
            for (output, tag) in self.configuration.course(self.fabric, &consumers, port) {
                tags.entry(output).or_default().extend(tag);
            }
        }
        for (Output(component, _), tags) in tags {
            if BTreeSet::from_iter(tags.iter().map(|tag| tag % (1 << MOST_ROOM_BITS))).len() < tags.len() {
                return Err(
                    self.refuse(component, format!("two tags on one wire whose low {MOST_ROOM_BITS} bits are equal"))
                );
            } else if let Body::Fifo(Fifo { discipline: Discipline::Channels { reserved: 1.. }, .. }) =
                self.fabric.body(component)
            {
                for (channel, tag) in tags.into_iter().enumerate() {
                    self.choose(component, &format!("channel{channel}_port"), 0, "in0")?;
                    self.set(component, &format!("channel{channel}_tag"), tag)?;
                }
            }
        }
        Ok(())
    }
}
