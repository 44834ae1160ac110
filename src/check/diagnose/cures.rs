//! Options that make the scripts right as they are. One is offered only after it has been tried.

use anyhow::Result;

use super::harness::{Against, Harness};
use crate::check::inputs::Case;
use crate::check::trials::{Setup, ValueOrder};
use crate::check::verdict::{Cause, Cure, Scattering};
use crate::streaming::{FIELD_COMPARATOR, FIELD_PARTITIONER};

impl Harness<'_> {
    /// Options under which no order of values and no number of reducers changes the result that `base` gives on
    /// `cases`.
    pub fn cure_for(&self, cause: &Cause, base: &Setup, cases: &[&Case], reducers: u32) -> Result<Option<Cure>> {
        let Some(case) = cases.first() else { return Ok(None) };
        let separator = self.field_separator(&self.observe(case, base, &Against::Standard)?);
        for cure in self.candidates(cause, separator) {
            if self.works(&cure, base, cases, if cure.is_one_reducer { 1 } else { reducers })? {
                return Ok(Some(cure));
            }
        }
        Ok(None)
    }

    fn candidates(&self, cause: &Cause, separator: Option<char>) -> Vec<Cure> {
        let cut = &self.pipeline.streaming.from_mapper;
        let cut_at = separator.into_iter().flat_map(|separator| {
            ["stream.map.output", "stream.reduce.input"].map(|stage| format!("{stage}.field.separator={separator}"))
        });
        let renamed = Cure { properties: cut_at.collect(), ..Cure::default() };
        let inside =
            separator.map(String::from).unwrap_or_else(|| String::from_utf8_lossy(&cut.separator).into_owned());
        let by_first = |start: &Cure, key_fields: Option<usize>, first: usize| {
            let own = [
                key_fields.map(|fields| format!("stream.num.map.output.key.fields={fields}")),
                (inside != "\t").then(|| format!("mapreduce.map.output.key.field.separator={inside}")),
                Some(format!("mapreduce.partition.keypartitioner.options=-k1,{first}")),
            ];
            let properties = start.properties.iter().cloned().chain(own.into_iter().flatten()).collect();
            Cure { properties, partitioner: Some(FIELD_PARTITIONER), is_one_reducer: false }
        };
        // A secondary sort: the next field joins the key, and only the fields before it choose the reducer.
        let sorted = by_first(&renamed, Some(cut.key_fields + 1), cut.key_fields);
        let mut descending = sorted.clone();
        descending.properties.extend([
            format!("mapreduce.job.output.key.comparator.class={FIELD_COMPARATOR}"),
            format!("mapreduce.partition.keycomparator.options=-k1,{} -k{1},{1}r", cut.key_fields, cut.key_fields + 1),
        ]);
        match cause {
            Cause::ValueOrder => vec![sorted, descending],
            Cause::Framing | Cause::Scattered(Scattering::NoTab(_)) => {
                vec![renamed, sorted, by_first(&Cure::default(), None, 1)]
            }
            Cause::Scattered(Scattering::ValuesInKey) => {
                (1..cut.key_fields.max(2)).map(|first| by_first(&Cure::default(), None, first)).collect()
            }
            Cause::Scattered(Scattering::PartsDiffer) => vec![Cure { is_one_reducer: true, ..Cure::default() }],
            _ => Vec::new(),
        }
    }

    fn works(&self, cure: &Cure, base: &Setup, cases: &[&Case], reducers: u32) -> Result<bool> {
        let pipeline = self.pipeline.with(self.pipeline.streaming.with(&cure.properties, cure.partitioner)?);
        for case in cases {
            let (lines, own) = (self.lines_of(case), self.observe(case, base, &Against::Standard)?);
            for (order, reducers) in
                [(ValueOrder::Reversed, reducers), (ValueOrder::Sorted, reducers), (ValueOrder::Interleaved, 1)]
            {
                let run = pipeline.run(
                    &self.lines_of(&own.case),
                    &Setup { order, reducers, is_pipe: false, ..base.clone() },
                    false,
                )?;
                if !(own.run.has_result() && run.has_result() && self.agree(&own.run.result, &run.result, &lines)) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
