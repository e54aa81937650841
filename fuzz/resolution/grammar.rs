//! Writes random programs by the rules in `grammar/`. `programs.txt` explains the notation.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use crate::Result;

pub const ATTRIBUTE: &str = "#[gpuca_fn]";

const FILES: [&str; 8] = [
    include_str!("grammar/programs.txt"),
    include_str!("grammar/names.txt"),
    include_str!("grammar/methods.txt"),
    include_str!("grammar/literals.txt"),
    include_str!("grammar/closures.txt"),
    include_str!("grammar/assignments.txt"),
    include_str!("grammar/overrides.txt"),
    include_str!("grammar/iterators.txt"),
];

pub struct TestCase {
    pub seed: u64,
    /// Items, among them `fn case(a: u64, b: u64) -> u64`.
    pub source: String,
    /// It lacks no attribute and keeps to the kernel language, so there is no need to refuse it.
    pub should_run: bool,
}

#[derive(Default)]
struct Rule {
    /// Each is listed as often as its weight says.
    alternatives: Vec<String>,
    is_unique: bool,
}

pub struct Grammar(HashMap<&'static str, Rule>);

impl Grammar {
    pub fn load() -> Self {
        let mut rules = HashMap::new();
        for paragraph in FILES.iter().flat_map(|file| file.split("\n\n")) {
            let mut lines = paragraph.lines().filter(|line| !line.starts_with("//"));
            let Some(heading) = lines.next() else {
                continue;
            };
            let (name, kind) = heading[1..].split_once(']').expect("a heading");
            let mut rule = Rule {
                is_unique: kind == " unique",
                ..Rule::default()
            };
            let body = lines.collect::<Vec<_>>().join("\n").replace("\n    ", " ");
            match kind {
                " unique" | " words" => rule
                    .alternatives
                    .extend(body.split_whitespace().map(String::from)),
                _ => rule.alternatives.extend(body.lines().flat_map(weighted)),
            }
            assert!(
                rules.insert(name, rule).is_none(),
                "two rules are called {name}"
            );
        }
        Self(rules)
    }

    /// Makes every scene one of this rule.
    pub fn keep_only(&mut self, scene: &str) -> Result<()> {
        let wanted = format!("${scene}");
        let scenes = &mut self
            .0
            .get_mut("scene")
            .ok_or("no rule for scenes")?
            .alternatives;
        scenes.retain(|each| *each == wanted);
        if scenes.is_empty() {
            return Err(format!("no kind of scene is called {scene}").into());
        }
        Ok(())
    }

    pub fn program(&self, seed: u64) -> TestCase {
        let mut rng = Rng::with_seed(seed);
        let mut writer = Writer {
            grammar: self,
            omits_attributes: rng.u8(..5) < 2,
            rng,
            items: String::new(),
            drawn: HashMap::new(),
            arguments: Vec::new(),
            taken: HashSet::new(),
            numbers: 10,
            should_run: true,
        };
        let case = writer.rule("program");
        TestCase {
            seed,
            source: writer.items + &case,
            should_run: writer.should_run,
        }
    }
}

fn weighted(line: &str) -> Vec<String> {
    let weighted = line
        .split_once("* ")
        .and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)));
    let (weight, text) = weighted.unwrap_or((1, line));
    vec![text.to_owned(); weight]
}

struct Writer<'a> {
    grammar: &'a Grammar,
    rng: Rng,
    omits_attributes: bool,
    items: String,
    /// What the rules with capitals stand for.
    drawn: HashMap<&'a str, String>,
    /// Those of the rules being expanded, the innermost last.
    arguments: Vec<(&'a str, String)>,
    /// The words that unique rules have given.
    taken: HashSet<&'a str>,
    numbers: u32,
    should_run: bool,
}

impl<'a> Writer<'a> {
    fn rule(&mut self, name: &'a str) -> String {
        let argument = self.arguments.iter().rfind(|argument| argument.0 == name);
        if let Some(text) = argument
            .map(|argument| &argument.1)
            .or(self.drawn.get(name))
        {
            return text.clone();
        }
        let rule = self
            .grammar
            .0
            .get(name)
            .unwrap_or_else(|| panic!("no rule is called {name}"));
        let all = rule.alternatives.iter().map(String::as_str);
        let free: Vec<_> = all
            .filter(|each| !(rule.is_unique && self.taken.contains(each)))
            .collect();
        let choice = self.rng.choice(free).unwrap_or(&rule.alternatives[0]);
        if rule.is_unique {
            self.taken.insert(choice);
        }
        let text = self.expand(choice);
        if name.starts_with(char::is_uppercase) {
            self.drawn.insert(name, text.clone());
        }
        text
    }

    fn expand(&mut self, mut rest: &'a str) -> String {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            let (expansion, after) = self.hole(after);
            text = text + before + &expansion;
            rest = after;
        }
        (text + rest).trim().to_owned()
    }

    /// Expands what follows a `$`, and gives the rest.
    fn hole(&mut self, text: &'a str) -> (String, &'a str) {
        let (sign, rest) = text.split_at(1);
        match sign {
            "$" => (sign.to_owned(), rest),
            "#" => {
                self.numbers += 1;
                (self.numbers.to_string(), rest)
            }
            "@" if !self.omits_attributes || self.rng.u8(..3) > 0 => (ATTRIBUTE.to_owned(), rest),
            "@" | "?" => {
                self.should_run = false;
                (String::new(), rest)
            }
            "[" => {
                let (choices, rest) = group(text);
                let choice = self.rng.choice(choices).unwrap_or_default();
                (self.expand(choice), rest)
            }
            "!" => {
                let (items, rest) = group(rest);
                for item in items {
                    let item = self.expand(item);
                    if !item.is_empty() {
                        self.items += &(item + "\n");
                    }
                }
                (String::new(), rest)
            }
            _ => self.call(text),
        }
    }

    fn call(&mut self, text: &'a str) -> (String, &'a str) {
        let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let (arguments, rest) = match rest.starts_with('{') {
            true => group(rest),
            false => (Vec::new(), rest),
        };
        let outer = self.arguments.len();
        for argument in arguments {
            let (name, value) = argument.split_once('=').expect("`Name=text`");
            let value = self.expand(value);
            self.arguments.push((name.trim(), value));
        }
        let expansion = self.rule(name);
        self.arguments.truncate(outer);
        (expansion, rest)
    }
}

/// Splits the bracket at the start of the text at its own `~`, and gives what follows it.
fn group(text: &str) -> (Vec<&str>, &str) {
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => {}
        }
        if depth == 0 || depth == 1 && letter == '~' {
            parts.push(&text[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            return (parts, &text[start..]);
        }
    }
    panic!("a bracket stays open in {text}")
}
