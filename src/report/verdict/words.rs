//! Trials, faults and notes in words.

use itertools::Itertools;

use super::hints::fix_for;
use crate::check::{
    Cause, Contrast, Cure, Detour, Edge, EdgeEffect, Fault, Mistake, Note, Question, Scattering, Standard, Trial,
    Verdict,
};
use crate::job::{How, Plan, Side};
use crate::text::{commas, counted, listed, plural};

const FOLLOW_THE_LINES: &str =
    "Follow the lines below through the stages: the first stage that surprises you holds the fault.";

pub fn answer(verdict: &Verdict) -> String {
    match (verdict.standard, &verdict.plan) {
        (Standard::Job, Some(plan)) => format!("the result of the job {}: {}", plan.job.name, plan.summary()),
        (Standard::Solution, _) => "the solution's result".into(),
        (Standard::ExpectedFile, _) => "the expected file".into(),
        _ => "unknown; name a solution, a job with --on, or an --expected file".into(),
    }
}

pub fn trial_name(trial: Trial) -> String {
    match trial {
        Trial::LocalTest => "Your lines through sort, as in a local test",
        Trial::GivenLines { is_map_only: false } => "Your lines through Hadoop's shuffle, to one reducer",
        Trial::GivenLines { is_map_only: true } => "Your lines through the mapper",
        Trial::Generated => "Generated lines: keys of every kind, first and last",
        Trial::Crowded => "A key with very many lines",
        Trial::ValueOrders => "Each key's values in other orders",
        Trial::Splits => "Each file cut into splits",
        Trial::Reducers(count) => return format!("{count} reducers"),
        Trial::Combiner => "The combiner once, twice and never",
        Trial::AllAtOnce => "All of these at once",
        Trial::IdleReducer => "A reducer with no lines",
        Trial::Slices(lines) => return format!("The whole input, {}, in slices", counted(lines, "line")),
    }
    .into()
}

/// A fault's cause, and what to do about it.
pub fn cause_and_fix(fault: &Fault, plan: Option<&Plan>) -> (String, String) {
    let (cause, fix) = match &fault.cause {
        Cause::Failed(failed) => return (format!("The {}.", failed.failure), fix_for(failed)),
        Cause::Wrong { mistake, is_lucky } => {
            let (cause, fix) = mistake_and_fix(mistake, plan);
            return (
                cause + if *is_lucky { " On your data as it stands, the result is right by luck." } else { "" },
                fix,
            );
        }
        Cause::NoMapOutput(input) => {
            let fields = input
                .reading
                .iter()
                .map(|(how, width)| format!("Its lines have {} ({how}). ", counted(*width, "field")));
            let fix = "Check how the mapper cuts a line, and any test of its width or of the file's name.";
            return (format!("The mapper prints nothing for {}.", input.title), fields.collect::<String>() + fix);
        }
        Cause::FailsWhenIdle(failure) => {
            return (
                note(&Note::FailsWhenIdle(failure.clone())),
                "After the loop, settle the last key only if there was one.".into(),
            );
        }
        Cause::ColumnOrder => {
            let order =
                plan.map_or("the expected rows, below".into(), |plan| format!("the job: {}", plan.header.join(", ")));
            return (
                "The values are there, but the columns are in another order.".into(),
                format!("Print them in the order of {order}."),
            );
        }
        Cause::AtEdge(edge, effect) => at_edge(*edge, *effect),
        Cause::Leaks { is_borrowed } => (
            match is_borrowed {
                true => {
                    "Something passes from one key to the next: a key with no partner gets what another left behind."
                }
                false => {
                    "Something passes from one key to the next: a key's result changes when it has a reducer to itself."
                }
            },
            "Compare whole keys. When the key changes, first settle the old one, then reset every flag, count and saved value, and only then use the new line.",
        ),
        Cause::NotAdded => (
            "One reducer prints a label more than once, so its total is never added up.",
            "Keep a running total for each label, and print it once, when no more lines can add to it.",
        ),
        Cause::ValueOrder => (
            "The result depends on the order of one key's values, which sort fixes and Hadoop does not.",
            "Collect a key's values, and decide only when the key ends.",
        ),
        Cause::Splits => (
            "The result changes when a file is cut into splits, each with a mapper of its own.",
            "Map each line by itself, with nothing kept from the lines before. Know a header by its text, or skip \
             the first line only if mapreduce_map_input_start is 0.",
        ),
        Cause::NeedsOneMapper => (
            "The result is right only if one mapper reads every file, as after cat. On Hadoop, none does.",
            "Map each line by itself, and leave the matching to the reducer. A line's side shows in its width, \
             or in the variable mapreduce_map_input_file.",
        ),
        Cause::Combiner => (
            "The result depends on how often the combiner runs, and Hadoop may run it any number of times, or never.",
            "Make the combiner print what the mapper prints, in the same order, so that both it and the reducer \
             can read either. Pass on sums and counts, and add them up; do not count lines or average averages.",
        ),
        Cause::Framing => (
            "The scripts work after sort, but Hadoop cuts each line into key and value and joins them with a tab, \
             so the reducer reads other lines.",
            "Print a tab after the key in the mapper, and cut there in the reducer.",
        ),
        Cause::Scattered(Scattering::NoTab(_)) => (
            "The mapper prints no tab, so Hadoop takes the whole line as the key, and lines that belong together go to different reducers.",
            "Print a tab after the key.",
        ),
        Cause::Scattered(Scattering::ValuesInKey) => (
            "Lines that belong together have different keys, so they go to different reducers.",
            "Keep the tag and values out of the key, or out of the fields that choose the reducer.",
        ),
        Cause::Scattered(Scattering::PartsDiffer) => (
            "The reducers' parts do not add up to the result of one reducer, as each sees only some of the keys.",
            "Key the map output by what must meet in one reducer.",
        ),
        Cause::Combination => (
            "The result changes when splits, value order and reducers all change together.",
            "Follow the lines below through the stages, and look for what a script keeps between lines.",
        ),
    };
    (cause.into(), fix.into())
}

fn at_edge(edge: Edge, effect: EdgeEffect) -> (&'static str, &'static str) {
    let one_function = "Settle each key exactly once, with one function: call it when the key changes and after the loop, and nowhere else.";
    let start = "Start with no current key, print nothing for that, and treat the first line as any other key's first.";
    match (edge, effect) {
        (Edge::Last, EdgeEffect::Lost) => (
            "The reducer loses its last key: it settles a key when the next one starts, and none follows the last.",
            "After the loop, settle the last key just as the loop settles the others.",
        ),
        (Edge::Last, EdgeEffect::Extra) => {
            ("The reducer prints a row for its last key that it would not print if another key followed.", one_function)
        }
        (Edge::Last, EdgeEffect::Changed) => {
            ("The reducer's last key gets another result than it would if another key followed.", one_function)
        }
        (Edge::First, EdgeEffect::Lost) => ("The reducer loses its first key, or that key's first line.", start),
        (Edge::First, EdgeEffect::Extra) => ("The reducer prints a row at its start that belongs to no key.", start),
        (Edge::First, EdgeEffect::Changed) => {
            ("The reducer's first key gets another result than it would after another key.", start)
        }
    }
}

fn mistake_and_fix(mistake: &Mistake, plan: Option<&Plan>) -> (String, String) {
    match (mistake, plan) {
        (Mistake::MergedKeys, _) => {
            let names = plan.map(|plan| format!(": {}", listed(plan.key_names(Side::Left)))).unwrap_or_default();
            (
                "The mapper gives one key to lines that do not belong together.".into(),
                format!("Put all of the key in the mapper's{names}."),
            )
        }
        (Mistake::OtherQuestion(question), Some(plan)) => {
            let (asked, fix) = question_and_fix(*question, plan);
            (format!("The scripts answer another question: {asked}."), fix)
        }
        (Mistake::TotalReplaced, _) => (
            "Several keys share a total, and it holds only one key's part.".into(),
            "Add each key's part to the total; do not assign it.".into(),
        ),
        (Mistake::ManyValues(lines), _) => (
            format!("The result is right for a key with a few lines, and wrong for one with {}.", commas(*lines)),
            "Look for a limit on how many of a key's values are kept or read.".into(),
        ),
        (Mistake::Unexplained { lines, has_its_rows }, _) => {
            let of_side = |plan: &Plan| {
                listed(plan.input_sides().iter().map(|side| counted(lines[*side], &plan.sides[*side].noun)))
            };
            let lines = plan.map_or_else(|| counted(lines.left + lines.right, "line"), of_side);
            let fix = match plan {
                Some(plan) if *has_its_rows && plan.measure_count() == 0 => {
                    "The rows are there, with other values in them. If the scripts are meant to print other columns, name those with --select."
                }
                _ => FOLLOW_THE_LINES,
            };
            (format!("On an input of {lines}, the result is wrong."), fix.into())
        }
        _ => {
            ("The result is not the expected one.".into(), "Follow a row that differs through the stages below.".into())
        }
    }
}

fn question_and_fix(question: Question, plan: &Plan) -> (String, String) {
    let (left, right) = (plural(&plan.sides.left.noun), plural(&plan.sides.right.noun));
    let count_left = format!("Count a key's {left}, and add that count once, when the key ends.");
    match question {
        Question::EachKeyOnce => (
            format!("they take each key once, not each of its {left}"),
            if plan.job.has_totals() { count_left } else { "Keep all of a key's values, not only one.".into() },
        ),
        Question::Join(how) => (
            format!("theirs is the {} join, and the job's is the {} join", how.word(), plan.how.word()),
            match (plan.how, how) {
                (How::Semi, How::Inner) => {
                    format!("Let {right} raise a flag, however many a key has; do not multiply by them.")
                }
                _ => {
                    "Check what the reducer does with a key that has lines on one side only, or several on both.".into()
                }
            },
        ),
        Question::CountsRightLines => (format!("they count {right}, not {left}"), count_left),
        Question::KeepsRepeats => (
            "they join with each copy of a repeated line".into(),
            "Keep a key's values in a set, so that identical lines count once.".into(),
        ),
        Question::DropsRepeats => {
            (format!("they take identical {left} once"), "Keep a key's values in a list, not in a set.".into())
        }
    }
}

/// Each option as it is typed.
pub fn options(cure: &Cure) -> Vec<String> {
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || ".,:=-".contains(c));
    let properties =
        cure.properties.iter().map(|it| if is_plain(it) { format!("-D {it}") } else { format!("-D '{it}'") });
    let partitioner = cure.partitioner.map(|class| format!("--partitioner {class}"));
    properties.chain(partitioner).chain(cure.is_one_reducer.then(|| "--reducers 1".into())).collect_vec()
}

pub fn contrast(other_run: Contrast) -> &'static str {
    match other_run {
        Contrast::OneReducer => "One reducer",
        Contrast::KeysApart => "Keys apart",
        Contrast::NotAtEdge(Edge::First) => "If not first",
        Contrast::NotAtEdge(Edge::Last) => "If not last",
        Contrast::FilesUncut => "Files uncut",
        Contrast::AfterSort => "After sort",
        Contrast::OtherOrder => "Another order",
        Contrast::Combines(0) => "No combiner",
        Contrast::Combines(_) => "Combined once",
    }
}

pub fn detour(detour: Detour) -> &'static str {
    match detour {
        Detour::Sentinel(Edge::First) => "one more key is put first, and its rows are left out",
        Detour::Sentinel(Edge::Last) => "one more key is put last, and its rows are left out",
        Detour::KeysApart => "each key has a reducer of its own",
        Detour::FirstLineTwice => "each file's first line comes twice",
        Detour::AnyColumnOrder => "the columns may be in another order",
        Detour::OneMapper => "one mapper reads every file",
    }
}

pub fn note(note: &Note) -> String {
    match note {
        Note::LocalTestLacksOptions => {
            "A local test with sort gives another result, as it lacks the -D options.".into()
        }
        Note::SideReadWhole(input) => {
            format!("A mapper prints nothing for {input}, so every trial had all of it, unchanged.")
        }
        Note::FailsWhenIdle(failure) => {
            format!("Given no lines, the {failure}, and Hadoop also starts a reducer that gets no key.")
        }
        Note::DirtyLines { place, failure } => format!(
            "The verdict leaves out malformed and suspicious lines, which `joinscope problems` lists. With them, {}{}.",
            failure.as_ref().map_or("the result differs from the job's".into(), |failure| format!("the {failure}")),
            place.as_ref().map(|(file, number)| format!(" ({file}:{number} is one cause)")).unwrap_or_default()
        ),
        Note::Sampled { lines, total } => {
            format!("This is the verdict on a sample: {} of {}.", commas(*lines), counted(*total, "line"))
        }
        Note::IgnoredOption(option) => {
            format!("Hadoop ignores the comparator's option {option}. Apart from -k, it knows only -n, -r and -nr.")
        }
        Note::Utf16(file) => {
            format!("{file} is in UTF-16, and Hadoop hands a mapper its bytes as they are. Save it as UTF-8.")
        }
    }
}
