//! `--help` on one screen, and the manual's page of commands.

use clap::Command;

const FIRST_STEPS: [&str; 4] = ["demo", "check", "inbox", "dashboard"];
const GROUPS: [(&str, &[&str]); 8] = [
    ("Look", &["status", "dashboard", "report", "demo"]),
    ("Decide", &["inbox", "accept", "reject", "undo", "log", "snooze"]),
    ("Instructions", &["rules", "check", "scan", "init", "skills"]),
    ("Learned rules", &["lessons", "search", "why", "link", "unlink", "try", "waive", "signals"]),
    ("Measure", &["trials", "rehearse", "autoread", "analyze", "rate"]),
    ("Data", &["import", "export", "pause", "resume", "forget", "cleanup"]),
    ("Set up", &["doctor", "install", "uninstall", "daemon", "completions"]),
    ("For scripts", &["brief", "propose", "classify", "route"]),
];

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

pub fn grouped(program: Command) -> Command {
    let first: String = FIRST_STEPS
        .iter()
        .filter_map(|name| Some(format!("  {name:<14}{}\n", about(program.find_subcommand(name)?))))
        .collect();
    let groups: String =
        GROUPS.iter().map(|(group, names)| format!("  {group:<14}{}\n", names.join(", "))).collect();
    let about = about(&program);
    program.help_template(format!(
        "{about}.\n\nUsage: skill-evo COMMAND in a project, or skill-evo -C FOLDER COMMAND\n\nStart with:\n{first}\nAll commands:\n{groups}\n`skill-evo help COMMAND` explains one. `--version` shows the version.\n"
    ))
}

#[cfg(test)]
mod tests {
    use clap::{Arg, CommandFactory};

    use super::super::arguments::Arguments;
    use super::*;

    #[test]
    fn the_help_names_every_command_once_and_fits_a_screen() {
        let mut program = grouped(Arguments::command());
        let mut offered: Vec<&str> =
            program.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name).collect();
        let mut listed = GROUPS.map(|(_, names)| names).concat();
        [&mut offered, &mut listed].into_iter().for_each(|names| names.sort());
        assert_eq!(offered, listed);
        let help = program.render_long_help().to_string();
        assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
    }

    fn argument(argument: &Arg) -> String {
        let choices: Vec<String> =
            argument.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
        let name = argument
            .get_value_names()
            .map_or(argument.get_id().to_string().to_uppercase(), |names| names[0].to_string());
        let (takes_value, default) =
            (argument.get_action().takes_values(), argument.get_default_values().first());
        let usage: Vec<String> = argument
            .get_long()
            .map(|flag| format!("--{flag}"))
            .into_iter()
            .chain(takes_value.then_some(name))
            .collect();
        let notes = [
            argument.get_help().map(ToString::to_string),
            (takes_value && !choices.is_empty()).then(|| format!("One of {}", choices.join(", "))),
            default.filter(|_| takes_value).map(|it| format!("Default: {}", it.display())),
        ];
        format!(
            "<br>`{}`{}",
            usage.join(" "),
            notes.into_iter().flatten().map(|note| format!(" {note}.")).collect::<String>()
        )
    }

    fn rows(parent: &str, command: &Command) -> String {
        let name = format!("{parent}{}", command.get_name());
        let own = format!(
            "| `{name}` | {}.{} |\n",
            about(command),
            command.get_arguments().map(argument).collect::<String>()
        );
        own + &command.get_subcommands().map(|it| rows(&format!("{name} "), it)).collect::<String>()
    }

    #[test]
    fn the_manual_lists_the_commands() {
        let program = Arguments::command();
        let group = |(group, names): &(&str, &[&str])| {
            let rows: String =
                names.iter().map(|name| rows("", program.find_subcommand(name).unwrap())).collect();
            format!("\n## {group}\n\n| Command | What it does |\n|---|---|\n{rows}")
        };
        crate::manual::assert_current("commands.md", &GROUPS.iter().map(group).collect::<String>());
    }
}
