//! A stand-in for a job, so that files which fit none can be read.

use std::sync::Arc;

use anyhow::Result;

use crate::engine::{BoundJob, key_choices};
use crate::input::{Input, Source};
use crate::job::{Changes, How, Job, Pair, ReadOptions, Side};
use crate::value::{DateOrder, DecimalMark};

/// Its key is a guess, used only to keep lines together in samples. A lone input is both of its sides.
pub fn placeholder_job(inputs: &[Vec<Arc<Source>>], read: &Pair<ReadOptions>) -> Result<BoundJob> {
    inputs.iter().flatten().for_each(|source| source.keep());
    // No value is read, so no question about how values are written needs an answer.
    let any_style =
        ReadOptions { decimal: Some(DecimalMark::Point), date_order: Some(DateOrder::Dmy), ..ReadOptions::default() };
    let mut read = Pair::from_fn(|side| read[side].or(&any_style));
    let open = |read: &Pair<ReadOptions>| -> Result<(Job, Pair<Input>)> {
        let job =
            Changes { how: Some(How::Semi), read: read.clone(), ..Changes::default() }.applied_to(&Job::default());
        let opened = match inputs {
            [left, right] => Input::open_both(Pair::new(left, right), &job)?,
            _ => Input::open(&inputs.concat(), &job, Side::Left).map(|only| Pair::new(only.clone(), only))?,
        };
        Ok((job, opened))
    };
    // Some line of any prose looks like a header, and every line above it would be taken for a title.
    let guessed = open(&read)?.1;
    for side in Side::BOTH.into_iter().filter(|side| is_prose(&guessed[*side])) {
        read[side].header.get_or_insert(false);
    }
    let (job, mut inputs) = open(&read)?;
    Side::BOTH.into_iter().for_each(|side| inputs[side].ambiguity = None);
    let on = key_choices(&inputs)?.into_iter().next().map_or("1=1".into(), |choice| choice.on);
    BoundJob::with_inputs(Job { on, ..job }, inputs)
}

fn is_prose(input: &Input) -> bool {
    input.files.iter().all(|file| file.dialect.separator.bytes().is_empty())
        && input.columns.iter().all(|column| column.style.kind.is_text())
}
