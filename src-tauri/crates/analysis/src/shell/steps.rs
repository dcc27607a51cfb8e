//! A sequence of statements, laid flat. The grammar hangs a redirection on the whole of `a && b > c`, and what follows
//! `<<EOF` on the here-document, so the tree does not show which command a pipe belongs to. The order does.

use tree_sitter::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joint {
    Pipe,
    And,
    Or,
    Background,
    End,
}

/// A command or a group of commands.
pub(super) struct Step<'tree> {
    pub node: Node<'tree>,
    pub redirects: Vec<Node<'tree>>,
    /// What joins it to the next.
    pub joint: Joint,
    /// A `!`, `||` or `&` keeps its failure from the exit code.
    pub is_excused: bool,
    /// No `;` or new line comes between it and the end.
    pub is_in_last_list: bool,
    /// No `&&` follows it in its list, so that `set -e` heeds its failure.
    pub ends_list: bool,
    /// The last step of its pipeline.
    pub pipes_to: usize,
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub(super) fn flatten(parent: Node<'_>) -> Vec<Step<'_>> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    let mut pending: Vec<_> = children(parent).into_iter().rev().collect();
    let mut is_negated = false;
    while let Some(node) = pending.pop() {
        let mut join = |joint| steps.last_mut().into_iter().for_each(|step| step.joint = joint);
        match node.kind() {
            "|" | "|&" => join(Joint::Pipe),
            "&&" => join(Joint::And),
            "||" => join(Joint::Or),
            "&" => join(Joint::Background),
            "!" => is_negated = true,
            "list" | "pipeline" | "redirected_statement" | "negated_command" | "ERROR" => {
                pending.extend(children(node).into_iter().rev())
            }
            "file_redirect" | "herestring_redirect" | "heredoc_body" => {
                // A here-document's body comes after the commands that follow it on its line.
                let awaits_body = |step: &&mut Step<'_>| {
                    node.kind() != "heredoc_body" || step.redirects.iter().any(|it| it.kind() == "heredoc_start")
                };
                steps
                    .iter_mut()
                    .rev()
                    .take(MAX_COMMANDS_ON_A_LINE)
                    .find(awaits_body)
                    .into_iter()
                    .for_each(|step| step.redirects.push(node));
            }
            "heredoc_redirect" => pending.extend(children(node).into_iter().rev()),
            "heredoc_start" => steps.last_mut().into_iter().for_each(|step| step.redirects.push(node)),
            kind if is_statement(kind) => steps.push(Step {
                node,
                redirects: Vec::new(),
                joint: Joint::End,
                is_excused: std::mem::take(&mut is_negated),
                is_in_last_list: true,
                ends_list: true,
                pipes_to: steps.len(),
            }),
            _ => {}
        }
    }
    look_ahead(&mut steps);
    steps
}

const MAX_COMMANDS_ON_A_LINE: usize = 16;

fn is_statement(kind: &str) -> bool {
    kind.ends_with("command")
        || kind.ends_with("_statement")
        || kind.ends_with("_clause")
        || matches!(kind, "subshell" | "do_group" | "case_item" | "variable_assignment" | "variable_assignments")
}

fn look_ahead(steps: &mut [Step<'_>]) {
    let (mut is_excused, mut is_in_last_list, mut ends_list, mut pipes_to) = (false, true, true, 0);
    for index in (0..steps.len()).rev() {
        let joint = steps[index].joint;
        match joint {
            Joint::End | Joint::Background => {
                (is_excused, ends_list) = (joint == Joint::Background, true);
                is_in_last_list &= index + 1 == steps.len();
            }
            Joint::Or => is_excused = true,
            Joint::And => ends_list = false,
            Joint::Pipe => {}
        }
        if joint != Joint::Pipe || index + 1 == steps.len() {
            pipes_to = index;
        }
        let may_be_skipped = index > 0 && steps[index - 1].joint == Joint::Or;
        let step = &mut steps[index];
        step.is_excused |= is_excused || may_be_skipped;
        (step.is_in_last_list, step.ends_list, step.pipes_to) = (is_in_last_list, ends_list, pipes_to);
    }
}
