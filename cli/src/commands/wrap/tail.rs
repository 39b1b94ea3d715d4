//! The end of what a command wrote to its two streams, joined line by line.

use std::collections::VecDeque;

use lamplight_rules::jobs::Output;
use lamplight_rules::jobs::secrets::Secrets;

/// Far more than is kept in the end, since colour codes and progress meters shrink to nothing.
const REMEMBERED: usize = 64 << 10;

#[derive(Default)]
pub struct Tail {
    /// Each with its stream's number, oldest first.
    pieces: VecDeque<(usize, Vec<u8>)>,
    length: usize,
    is_cut: bool,
}

impl Tail {
    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        if self.pieces.back().is_none_or(|(last, _)| *last != stream) {
            // A line stays whole, or a secret that the other stream interrupts would not be masked.
            let begun = self.take_unfinished_line(stream);
            self.pieces.push_back((stream, begun));
        }
        self.pieces.back_mut().into_iter().for_each(|(_, piece)| piece.extend(bytes));
        self.length += bytes.len();
        while self.length > REMEMBERED
            && let Some((_, oldest)) = self.pieces.front_mut()
        {
            self.length -= oldest.drain(..oldest.len().min(self.length - REMEMBERED)).len();
            self.pieces.pop_front_if(|(_, piece)| piece.is_empty());
            self.is_cut = true;
        }
    }

    /// What may be kept of it: see [`Output::of`].
    pub fn output(&self) -> Option<Output> {
        let variables = std::env::vars_os().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned())
        });
        Output::of(&self.text(), &Secrets::among(variables))
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (_, piece) in &self.pieces {
            text += &String::from_utf8_lossy(piece);
            if !text.ends_with('\n') {
                text.push('\n');
            }
        }
        // A line that has lost its beginning may begin with the rest of a secret.
        match text.split_once('\n') {
            Some((_, rest)) if self.is_cut && !rest.is_empty() => rest.to_owned(),
            _ => text,
        }
    }

    fn take_unfinished_line(&mut self, stream: usize) -> Vec<u8> {
        let Some(index) = self.pieces.iter().rposition(|(its, _)| *its == stream) else {
            return Vec::new();
        };
        let piece = &mut self.pieces[index].1;
        match piece.iter().rposition(|byte| *byte == b'\n') {
            Some(end) => piece.split_off(end + 1),
            None => self.pieces.remove(index).map(|(_, piece)| piece).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_the_other_stream_interrupts_stays_whole() {
        let mut tail = Tail::default();
        for (stream, text) in [(0, "one\nsec"), (1, "warning\n"), (0, "ret\nlast"), (1, "error")] {
            tail.push(stream, text.as_bytes());
        }
        assert_eq!(tail.text(), "one\nwarning\nsecret\nlast\nerror\n");
    }

    #[test]
    fn only_whole_lines_from_the_end_are_remembered() {
        let mut tail = Tail::default();
        (0..50_000).for_each(|number| tail.push(number % 2, format!("line {number}\n").as_bytes()));
        let text = tail.text();
        assert!(text.len() <= REMEMBERED && text.ends_with("line 49998\nline 49999\n"));
        assert!(text.lines().all(|line| line.starts_with("line ")));
    }
}
