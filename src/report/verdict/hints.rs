//! What to try when a script fails.

use crate::check::ScriptFailure;
use crate::streaming::FailureCause;
use crate::streaming::ScriptRole;

pub fn fix_for(failed: &ScriptFailure) -> String {
    let failure = &failed.failure;
    match (failure.cause, failure.role) {
        (FailureCause::Exit(status), _) => return fix_for_exit(failed, status.code()),
        (FailureCause::UnreadInput, _) => {
            "Read stdin to its end. Hadoop fails a task once it cannot hand over more lines."
        }
        (FailureCause::Timeout(_), _) => {
            "Look for a loop that never ends, such as one that reads on past the end of stdin. \
             If the script is only slow, raise --timeout."
        }
        (FailureCause::Flood(_), _) => "Look for a loop that prints and never ends.",
        (FailureCause::Excess(_), _) => "Look for a loop that starts programs or keeps values, and never ends.",
        (FailureCause::NotText, ScriptRole::Mapper | ScriptRole::Combiner) => {
            "Print UTF-8, a line for each key and value."
        }
        (FailureCause::NotText, ScriptRole::Reducer) => "Print the result as UTF-8.",
    }
    .to_owned()
}

fn fix_for_exit(failed: &ScriptFailure, code: Option<i32>) -> String {
    let (ScriptFailure { command, sources: scripts, .. }, stderr) = (failed, &failed.failure.stderr);
    let any_line = |fits: &dyn Fn(&str) -> bool| scripts.iter().flat_map(|(_, source)| source.lines()).any(fits);
    let says = |words: &str| stderr.contains(words);
    let is_syntax = says("SyntaxError") || says("syntax error");
    let mut fixes = Vec::new();

    let has_crlf_shebang =
        |source: &str| source.starts_with("#!") && source.split('\n').next().is_some_and(|it| it.ends_with('\r'));
    let cannot_start = matches!(code, Some(126 | 127)) || says("\r'") || says("Unknown option");
    if let Some((name, _)) = scripts.iter().find(|(_, source)| cannot_start && has_crlf_shebang(source)) {
        fixes.push(format!(
            "The #! line of {name} ends in CRLF, so it names no program. Save the file with LF line ends."
        ));
    } else if code == Some(126) {
        fixes.push(
            "Make the script executable with chmod +x, or name its interpreter first, as in \"python3 mapper.py\"."
                .into(),
        );
    } else if code == Some(127) {
        fixes.push("A program was not found. Check the command, and the script's #! line.".into());
    }
    let lacks_shebang = |(name, source): &&(String, String)| command.starts_with(name) && !source.starts_with("#!");
    if let Some((name, _)) = scripts.iter().find(lacks_shebang).filter(|_| says("not found") || says("yntax error")) {
        fixes = vec![format!(
            "{name} has no #! line, so the shell reads it. Start it with one, such as #!/usr/bin/env python3."
        )];
    }
    if is_syntax && any_line(&|line| line.contains(['“', '”', '‘', '’'])) {
        fixes.push(
            "The script has curly quotes (“ ” ‘ ’), as web pages print them. Retype them as straight ones.".into(),
        );
    }
    if is_syntax && any_line(&|line| line.trim_start_matches([' ', '\t']).starts_with(['\u{a0}', '\u{3000}'])) {
        fixes.push("It is indented with no-break or full-width spaces. Replace them with plain ones.".into());
    }
    let is_print_statement = |line: &str| {
        let rest = line.trim_start().strip_prefix("print").unwrap_or("(");
        rest.starts_with([' ', '"', '\'', '“', '”']) && !rest.trim_start().starts_with('(')
    };
    let is_python_3 = !command.contains("python2") && !says("awk");
    let has_old_names = ["'xrange'", "'iteritems'", "'has_key'", "'unicode'", "'raw_input'", "Missing parentheses"];
    if has_old_names.into_iter().any(says) || (is_syntax && is_python_3 && any_line(&is_print_statement)) {
        fixes.push("This is Python 2. Run it with python2, or port it: print is a function in Python 3.".into());
    }
    if is_syntax && stderr.lines().any(|line| line.contains(" //")) {
        fixes.push("A Python comment starts with #, not //.".into());
    }
    if failed.is_confined && (says("Permission denied") || says("Operation not permitted")) {
        fixes.push("A graded script can read only its own folder and the inputs, write only where it runs, and open no connection.".into());
    }
    if fixes.is_empty() {
        fixes.push("Its stderr, below, says where. On Hadoop, any exit status but 0 fails the task.".into());
    }
    fixes.join(" ")
}
