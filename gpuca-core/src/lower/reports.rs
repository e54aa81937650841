//! Checks, panics and prints: the 64-bit words that the device records, and how the host formats
//! them.

use super::{Flow, Stop, builder::Builder, internal, places::Target, types::Flavor};
use crate::describe::{Fact, Value};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};
use std::sync::{Arc, Mutex, PoisonError};

/// An array or a slice shows at most this many elements.
const SHOWN_ELEMENTS: u64 = 32;

/// The string constants of a module. On the device a `&str` is its number here.
#[derive(Clone, Default)]
pub struct Texts(Arc<Mutex<Vec<String>>>);

impl Texts {
    /// Equal texts get one number, so that patterns can compare them.
    pub fn add(&self, text: String) -> u64 {
        let mut texts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let number = texts
            .iter()
            .position(|known| *known == text)
            .unwrap_or_else(|| {
                texts.push(text);
                texts.len() - 1
            });
        number as u64
    }

    fn get(&self, number: u64) -> Option<String> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(number as usize)
            .cloned()
    }
}

/// How the words of one value are read. Each schema takes a fixed number of them.
enum Schema {
    Scalar(Scalar),
    Char,
    Text(Texts),
    Record(String, Vec<(String, Schema)>),
    /// The tag, then every variant's fields.
    Choice(Vec<(u64, Schema)>),
    /// The length, then as many elements as may be shown.
    List(Vec<Schema>),
}

impl Schema {
    fn read(&self, words: &mut std::slice::Iter<u64>) -> Value {
        if let Self::Record(name, fields) = self {
            return Value::Record(
                name.clone(),
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), field.read(words)))
                    .collect(),
            );
        }
        let missing = Value::Missing("..");
        let Some(&word) = words.next() else {
            return missing;
        };
        match self {
            Self::Scalar(Scalar::Bool) => Value::Bool(word != 0),
            Self::Scalar(Scalar::F32) => Value::F32(f32::from_bits(word as u32)),
            Self::Scalar(Scalar::F64) => Value::F64(f64::from_bits(word)),
            Self::Scalar(scalar) if scalar.is_signed() => {
                Value::Signed(scalar.sign_extend(word), scalar.truncate(word))
            }
            Self::Scalar(_) | Self::Record(..) => Value::Unsigned(word),
            Self::Char => char::from_u32(word as u32).map_or(missing, Value::Char),
            Self::Text(texts) => texts.get(word).map_or(missing, Value::Text),
            Self::Choice(variants) => {
                let all: Vec<_> = variants
                    .iter()
                    .map(|(discriminant, variant)| (*discriminant, variant.read(words)))
                    .collect();
                all.into_iter()
                    .find(|(discriminant, _)| *discriminant == word)
                    .map_or(missing, |(_, value)| value)
            }
            Self::List(elements) => {
                let recorded = |element: &Schema| {
                    (words.len() > 0
                        || matches!(element, Self::Record(_, fields) if fields.is_empty()))
                    .then(|| element.read(words))
                };
                let mut shown: Vec<_> = elements.iter().map_while(recorded).collect();
                shown.truncate(word.min(SHOWN_ELEMENTS) as usize);
                if (shown.len() as u64) < word {
                    shown.push(missing);
                }
                Value::List(shown)
            }
        }
    }
}

impl Builder<'_> {
    fn message(&mut self, message: Message) -> MessageId {
        self.lowering.module.messages.push(message);
        MessageId(self.lowering.module.messages.len() as u32 - 1)
    }

    /// One of Rust's own panics. Each `{}` of the template shows one of the `u64` words.
    pub fn check<const N: usize>(
        &mut self,
        condition: Expr,
        (kind, template): (MessageKind, &'static str),
        words: [Expr; N],
        trusted: bool,
    ) -> Flow<()> {
        if let ExprKind::Constant(1) = condition.kind {
            return Ok(());
        }
        let message = self
            .lowering
            .builtin_messages
            .get(template)
            .copied()
            .unwrap_or_else(|| {
                let fill = |text: String, word: &u64| text.replacen("{}", &word.to_string(), 1);
                self.message(Message::new(kind, template, move |words| {
                    words.iter().fold(template.into(), fill)
                }))
            });
        self.lowering.builtin_messages.insert(template, message);
        self.emit(StmtKind::Check {
            condition,
            report: Report {
                message,
                words: words.into(),
            },
            trusted,
        });
        Ok(())
    }

    pub fn check_index(&mut self, index: Expr, length: Expr, trusted: bool) -> Flow<()> {
        let inside = self.binary(BinaryOp::Less, index.clone(), length.clone());
        let template = "index out of bounds: the len is {} but the index is {}";
        self.check(
            inside,
            (MessageKind::BadIndex, template),
            [length, index],
            trusted,
        )
    }

    pub fn report(&mut self, head: Head, slot: &Node, values: &[Node]) -> Flow<Expr> {
        let Some(&Fact::Format(format)) = self.outline.fact(slot) else {
            return Err(internal("a message without a format"));
        };
        let values = self.in_order(values, |this, node| match node.head {
            Head::Deref | Head::Index => this.target(node, false).map(|target| this.borrow(target)),
            _ => this.inspected(node, |this| this.value(node)),
        })?;
        let (mut words, mut schemas) = (Vec::new(), Vec::new());
        for value in values {
            let place = if let ExprKind::Load(place, _) = value.kind {
                place
            } else {
                self.spill(value)
            };
            schemas.push(self.record(Target::Sized(place), &mut words)?);
        }
        let template = format(&vec![Value::Missing("{}"); schemas.len()]);
        let message = self.message(Message::new(MessageKind::Other, template, move |words| {
            let mut words = words.iter();
            format(
                &schemas
                    .iter()
                    .map(|schema| schema.read(&mut words))
                    .collect::<Vec<_>>(),
            )
        }));
        if head != Head::Panic {
            self.emit(StmtKind::Print {
                report: Report { message, words },
                stderr: head == Head::Eprint,
            });
            return Ok(self.unit());
        }
        words.truncate(MAX_FAULT_WORDS);
        let condition = self.constant(Scalar::Bool, 0);
        self.emit(StmtKind::Check {
            condition,
            report: Report { message, words },
            trusted: false,
        });
        Err(Stop::Diverged)
    }

    fn word(&mut self, value: Expr) -> Flow<Expr> {
        let bits = self.unsigned_bits(value)?;
        let word = self.lowering.types.scalar(Scalar::U64);
        self.cast(bits, word)
    }

    fn record(&mut self, target: Target, words: &mut Vec<Expr>) -> Flow<Schema> {
        let target = self.peel(target);
        let Target::Sized(place) = target.clone() else {
            return self.record_list(target, words);
        };
        let ty = self.lowering.types[place.ty].clone();
        let flavor = self.lowering.types.flavor(place.ty);
        Ok(match &ty.kind {
            TypeKind::Scalar(scalar) => {
                let value = self.load(place);
                words.push(self.word(value)?);
                match flavor {
                    Flavor::Char => Schema::Char,
                    Flavor::Text => Schema::Text(self.lowering.texts.clone()),
                    _ => Schema::Scalar(*scalar),
                }
            }
            TypeKind::Array(..) | TypeKind::Pointer(_) => self.record_list(target, words)?,
            TypeKind::Struct(_) => {
                let name = if let Flavor::Tuple = flavor {
                    ""
                } else {
                    ty.name.split('<').next().unwrap_or_default()
                };
                self.record_fields(name, &place, 0, words)?
            }
            TypeKind::Enum { variants, .. } => {
                let tag = self.tag(place.clone())?;
                words.push(self.word(tag)?);
                let schemas = (0..).zip(variants).map(|(number, variant)| {
                    let holds = self.is_variant(place.clone(), number)?;
                    let schema = self.record_if(holds, words, |this, words| {
                        this.record_fields(&variant.name, &place, number, words)
                    })?;
                    Ok((variant.discriminant, schema))
                });
                Schema::Choice(schemas.collect::<Flow<_>>()?)
            }
        })
    }

    fn record_fields(
        &mut self,
        name: &str,
        place: &Place,
        variant: u32,
        words: &mut Vec<Expr>,
    ) -> Flow<Schema> {
        let fields = (0..)
            .zip(self.lowering.types[place.ty].fields(variant).to_vec())
            .map(|(number, field)| {
                Ok((
                    field.name,
                    self.record(
                        Target::Sized(self.field(place.clone(), variant, number)),
                        words,
                    )?,
                ))
            });
        Ok(Schema::Record(name.into(), fields.collect::<Flow<_>>()?))
    }

    fn record_list(&mut self, list: Target, words: &mut Vec<Expr>) -> Flow<Schema> {
        let zero = self.constant(Scalar::U64, 0);
        let (_, length) = self.element(list.clone(), zero)?;
        words.push(length.clone());
        let shown = if let ExprKind::Constant(length) = length.kind {
            length.min(SHOWN_ELEMENTS)
        } else {
            SHOWN_ELEMENTS
        };
        let elements = (0..shown).map(|position| {
            let position = self.constant(Scalar::U64, position);
            let exists = self.binary(BinaryOp::Less, position.clone(), length.clone());
            self.record_if(exists, words, |this, words| {
                let (element, _) = this.element(list.clone(), position)?;
                this.record(Target::Sized(element), words)
            })
        });
        elements.collect::<Flow<_>>().map(Schema::List)
    }

    /// Records what may be read only under a condition. Otherwise its words are zero.
    fn record_if(
        &mut self,
        condition: Expr,
        words: &mut Vec<Expr>,
        record: impl FnOnce(&mut Self, &mut Vec<Expr>) -> Flow<Schema>,
    ) -> Flow<Schema> {
        if let ExprKind::Constant(1) = condition.kind {
            return record(self, words);
        }
        let mut values = Vec::new();
        let (mut then, schema) = self.nested(|this| record(this, &mut values))?;
        let location = self.here();
        for value in values {
            let zero = self.constant(Scalar::U64, 0);
            let place = self.copy(zero);
            then.push(Stmt {
                kind: StmtKind::Assign(place.clone(), value),
                location,
            });
            words.push(self.load(place));
        }
        if !then.is_empty() {
            self.emit(StmtKind::If {
                condition,
                then,
                otherwise: Vec::new(),
            });
        }
        schema.ok_or(Stop::Diverged)
    }
}
