//! What to try when a script exits for one of the well-known reasons.

/// `scripts` has the name and text of each script that `command` names.
pub fn known_fixes(command: &str, scripts: &[(String, String)], stderr: &str, code: Option<i32>) -> Vec<String> {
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
    fixes
}
