//! Whether a function has effects: it prints, synchronises with other threads, or writes to memory
//! that outlives the call. A field- and flow-insensitive points-to analysis tells such writes from
//! those to the locals of the function and its callees.

use super::types::Types;
use gpuca_ir::{
    Expr, ExprKind, Function, FunctionId, LocalId, Place, PlaceKind, Stmt, StmtKind, TypeId,
    TypeKind, walk,
};
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Memory {
    /// All memory that existed before the call.
    Outside,
    Local(FunctionId, LocalId),
    Result(FunctionId),
}

/// Conservative: `true` when in doubt.
pub fn has_effects(root: FunctionId, functions: &[Function], types: &Types) -> bool {
    let mut analysis = Analysis::new(root, functions, types);
    while !analysis.has_effects && analysis.grow() {}
    analysis.has_effects
}

/// Whether the last statement of the function that uses the local writes to it. A call counts as one
/// statement.
pub fn is_written_last(
    (root, local): (FunctionId, LocalId),
    functions: &[Function],
    types: &Types,
) -> bool {
    let mut analysis = Analysis::new(root, functions, types);
    while analysis.grow() {}
    let (memory, mut callees) = (Memory::Local(root, local), HashMap::new());
    let mut last = None;
    // A callee precedes its callers, so the root comes last.
    for &function in &analysis.reached {
        let mut most = None;
        last = None;
        walk::statements(&functions[function.0 as usize].body, &mut |statement| {
            let access = analysis.access(function, statement, memory, &callees);
            (most, last) = (most.max(access), access.or(last));
        });
        callees.insert(function, most);
    }
    last == Some(Access::Write)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Read,
    Write,
}

struct Analysis<'a> {
    functions: &'a [Function],
    types: &'a Types,
    /// Where the pointers in each piece of memory may point.
    targets: HashMap<Memory, HashSet<Memory>>,
    reached: BTreeSet<FunctionId>,
    has_grown: bool,
    has_effects: bool,
}

impl<'a> Analysis<'a> {
    fn new(root: FunctionId, functions: &'a [Function], types: &'a Types) -> Self {
        let mut analysis = Self {
            functions,
            types,
            targets: HashMap::new(),
            reached: BTreeSet::from([root]),
            has_grown: false,
            has_effects: false,
        };
        let parameters = (0..functions[root.0 as usize].parameter_count as u32)
            .map(|local| Memory::Local(root, LocalId(local)));
        for memory in parameters.chain([Memory::Outside]) {
            analysis.store(memory, &HashSet::from([Memory::Outside]));
        }
        analysis
    }

    /// Goes over all statements once. Gives whether that found something new.
    fn grow(&mut self) -> bool {
        let functions = self.functions;
        for function in self.reached.clone() {
            walk::statements(&functions[function.0 as usize].body, &mut |statement| {
                self.statement(function, statement);
            });
        }
        std::mem::take(&mut self.has_grown)
    }

    /// The strongest access that the statement itself may make to the memory, given each callee's.
    fn access(
        &self,
        owner: FunctionId,
        statement: &Stmt,
        memory: Memory,
        callees: &HashMap<FunctionId, Option<Access>>,
    ) -> Option<Access> {
        let mut access = match &statement.kind {
            StmtKind::Assign(place, _) => {
                (self.place(owner, place).contains(&memory)).then_some(Access::Write)
            }
            StmtKind::Sync {
                operation,
                operands,
                ..
            } if operation.info().accesses_memory => {
                (self.value(owner, &operands[0]).contains(&memory)).then_some(Access::Write)
            }
            StmtKind::Call {
                function,
                arguments,
                ..
            } => {
                let lends = |argument| {
                    self.reachable(self.value(owner, argument))
                        .contains(&memory)
                };
                callees[function].filter(|_| arguments.iter().any(lends))
            }
            _ => None,
        };
        walk::expressions(statement, &mut |value| {
            if let ExprKind::Load(place, _) | ExprKind::Tag(place, _) = &value.kind
                && self.place(owner, place).contains(&memory)
            {
                access = access.max(Some(Access::Read));
            }
        });
        access
    }

    /// The memory, and all that pointers lead to from there.
    fn reachable(&self, mut found: HashSet<Memory>) -> HashSet<Memory> {
        loop {
            let next = self.load(found.iter().copied());
            if next.is_subset(&found) {
                return found;
            }
            found.extend(next);
        }
    }

    fn statement(&mut self, owner: FunctionId, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign(place, value) => {
                let targets = self.value(owner, value);
                for memory in self.place(owner, place) {
                    self.has_effects |= memory == Memory::Outside;
                    self.store(memory, &targets);
                }
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                self.has_grown |= self.reached.insert(*function);
                for (local, argument) in (0..).zip(arguments) {
                    self.store(
                        Memory::Local(*function, LocalId(local)),
                        &self.value(owner, argument),
                    );
                }
                self.store(
                    Memory::Local(owner, *result),
                    &self.load([Memory::Result(*function)]),
                );
            }
            StmtKind::Return(value) => self.store(Memory::Result(owner), &self.value(owner, value)),
            StmtKind::Sync { .. } | StmtKind::Print { .. } => self.has_effects = true,
            _ => {}
        }
    }

    fn store(&mut self, memory: Memory, targets: &HashSet<Memory>) {
        let known = self.targets.entry(memory).or_default();
        self.has_grown |= !targets.is_subset(known);
        known.extend(targets);
    }

    fn load(&self, from: impl IntoIterator<Item = Memory>) -> HashSet<Memory> {
        let targets = from
            .into_iter()
            .filter_map(|memory| self.targets.get(&memory));
        targets.flatten().copied().collect()
    }

    /// Where the place may lie.
    fn place(&self, owner: FunctionId, place: &Place) -> HashSet<Memory> {
        match &walk::root(place).kind {
            PlaceKind::Local(local) => HashSet::from([Memory::Local(owner, *local)]),
            PlaceKind::Deref(pointer) => self.value(owner, pointer),
            _ => HashSet::from([Memory::Outside]),
        }
    }

    /// Where the pointers in the value may point.
    fn value(&self, owner: FunctionId, value: &Expr) -> HashSet<Memory> {
        match &value.kind {
            _ if !self.holds_pointer(value.ty) => HashSet::new(),
            ExprKind::Load(place, _) => self.load(self.place(owner, place)),
            ExprKind::AddressOf(place) => self.place(owner, place),
            ExprKind::Offset(inner, _) | ExprKind::Cast(inner) | ExprKind::Repeat(inner) => {
                self.value(owner, inner)
            }
            ExprKind::Aggregate { parts, .. } => parts
                .iter()
                .flat_map(|part| self.value(owner, part))
                .collect(),
            _ => HashSet::from([Memory::Outside]),
        }
    }

    fn holds_pointer(&self, ty: TypeId) -> bool {
        match &self.types[ty].kind {
            TypeKind::Scalar(_) => false,
            TypeKind::Pointer(_) => true,
            TypeKind::Array(element, _) => self.holds_pointer(*element),
            TypeKind::Struct(fields) => fields.iter().any(|field| self.holds_pointer(field.ty)),
            TypeKind::Enum { variants, .. } => {
                let mut fields = variants.iter().flat_map(|variant| &variant.fields);
                fields.any(|field| self.holds_pointer(field.ty))
            }
        }
    }
}
