//! A stand-in for a job, so that files which fit none can be read.

use std::sync::Arc;

use anyhow::Result;

use crate::engine::{BoundJob, key_choices};
use crate::input::{Input, Source};
use crate::job::{Changes, How, Job, Pair, ReadOptions, Side};
use crate::value::{DateOrder, DecimalMark};

/// Its key is a guess, used only to keep lines together in samples. A lone input is both of its sides.
pub fn placeholder_job(inputs: &[Vec<Arc<Source>>], read: &Pair<ReadOptions>) -> Result<BoundJob> {
    // No value is read, so no question about how values are written needs an answer.
    let any_style =
        ReadOptions { decimal: Some(DecimalMark::Point), date_order: Some(DateOrder::Dmy), ..ReadOptions::default() };
    let read = Pair::from_fn(|side| read[side].or(&any_style));
    let job = Changes { how: Some(How::Semi), read, ..Changes::default() }.applied_to(&Job::default());
    let mut inputs = match inputs {
        [left, right] => Input::open_both(Pair::new(left, right), &job)?,
        _ => Input::open(&inputs.concat(), &job, Side::Left).map(|only| Pair::new(only.clone(), only))?,
    };
    Side::BOTH.into_iter().for_each(|side| inputs[side].ambiguity = None);
    let on = key_choices(&inputs)?.into_iter().next().map_or("1=1".into(), |choice| choice.on);
    BoundJob::with_inputs(Job { on, ..job }, inputs)
}
