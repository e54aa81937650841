use crate::*;

const UNIT: TypeId = TypeId(0);
const BOOL: TypeId = TypeId(1);
const WORD: TypeId = TypeId(2);
const HERE: LocationId = LocationId(0);

fn constant(ty: TypeId, bits: u64) -> Expr {
    Expr {
        kind: ExprKind::Constant(bits),
        ty,
    }
}

fn at(kind: StmtKind) -> Stmt {
    Stmt {
        kind,
        location: HERE,
    }
}

fn assign(kind: ExprKind) -> Stmt {
    let place = Place {
        kind: PlaceKind::Local(LocalId(0)),
        ty: WORD,
    };
    at(StmtKind::Assign(place, Expr { kind, ty: WORD }))
}

fn repeat(body: Vec<Stmt>, step: Vec<Stmt>) -> Stmt {
    at(StmtKind::Loop {
        label: Label(0),
        body,
        step,
        unroll: None,
        ends: false,
    })
}

/// One function with one `u32` local.
fn module(result: TypeId, body: Vec<Stmt>) -> Module {
    let mut module = Module::default();
    module.locations.push(Location {
        file: "test.rs",
        line: 1,
    });
    assert_eq!(
        [
            module.unit_type(),
            module.scalar_type(Scalar::Bool),
            module.scalar_type(Scalar::U32)
        ],
        [UNIT, BOOL, WORD]
    );
    module.functions.push(Function {
        name: "test".into(),
        parameter_count: 0,
        locals: vec![Local {
            name: "x".into(),
            ty: WORD,
        }],
        result,
        body,
        location: HERE,
        tracks_caller: false,
        origin: Origin::Author,
        role: None,
    });
    module
}

#[track_caller]
fn assert_invalid(module: Module, complaint: &str) {
    let error = module.validate().expect_err(complaint);
    assert!(
        error.contains(complaint),
        "expected `{complaint}` in: {error}"
    );
}

#[test]
fn a_valid_module_passes() {
    let leave = at(StmtKind::Break(Label(0)));
    let body = vec![
        repeat(vec![leave], vec![assign(ExprKind::Constant(7))]),
        at(StmtKind::Return(constant(WORD, 1))),
    ];
    assert_eq!(module(WORD, body).validate(), Ok(()));
}

#[test]
fn each_broken_rule_of_a_body_is_named() {
    let (word, truth) = (
        || Box::new(constant(WORD, 1)),
        || Box::new(constant(BOOL, 1)),
    );
    let result = LocalId(0);
    let sync = |operation, operands| {
        at(StmtKind::Sync {
            result,
            operation,
            operands,
        })
    };
    let block = |body| {
        at(StmtKind::Block {
            label: Label(0),
            body,
        })
    };
    let missing = Place {
        kind: PlaceKind::Local(LocalId(1)),
        ty: WORD,
    };
    let cases = [
        (assign(ExprKind::Constant(1 << 32)), "exceeds its type"),
        (assign(ExprKind::Load(missing, HERE)), "there is no local 1"),
        (
            assign(ExprKind::Binary(BinaryOp::Add, word(), truth())),
            "expected `u32`, but found `bool`",
        ),
        (
            assign(ExprKind::Binary(BinaryOp::Less, word(), word())),
            "expected `bool`, but found `u32`",
        ),
        (
            assign(ExprKind::MustNotOverflow(word(), HERE)),
            "cannot overflow",
        ),
        (assign(ExprKind::Reinterpret(truth())), "the sizes differ"),
        (
            assign(ExprKind::Math(MathOp::Sqrt, vec![*word()])),
            "it takes floats",
        ),
        (
            assign(ExprKind::Builtin(Builtin::ThreadIndex(3))),
            "three axes",
        ),
        (
            sync(SyncOp::Shuffle, vec![*word()]),
            "wrong number of operands",
        ),
        (sync(SyncOp::Barrier, Vec::new()), "it gives nothing"),
        (
            at(StmtKind::Call {
                result,
                function: FunctionId(0),
                arguments: Vec::new(),
            }),
            "no earlier function 0",
        ),
        (at(StmtKind::Break(Label(0))), "`break '0` has no target"),
        (
            block(vec![at(StmtKind::Continue(Label(0)))]),
            "has no target",
        ),
        (block(vec![block(Vec::new())]), "repeats a label"),
        (
            repeat(Vec::new(), vec![at(StmtKind::Break(Label(0)))]),
            "is in a loop's step",
        ),
    ];
    for (stmt, complaint) in cases {
        assert_invalid(module(UNIT, vec![stmt]), complaint);
    }
    let leaves = repeat(vec![at(StmtKind::Break(Label(0)))], Vec::new());
    assert_invalid(module(WORD, vec![leaves]), "may end without a result");
}

#[test]
fn each_broken_rule_of_a_layout_is_named() {
    let field = |offset| Field {
        name: String::new(),
        ty: WORD,
        offset,
    };
    let cases = [
        (TypeKind::Struct(vec![field(0), field(0)]), "overlap"),
        (TypeKind::Struct(vec![field(8)]), "reach past its end"),
        (TypeKind::Struct(vec![field(2)]), "misaligned"),
        (TypeKind::Array(WORD, 3), "the size of its elements"),
        (TypeKind::Pointer(TypeId(3)), "no earlier type 3"),
    ];
    for (kind, complaint) in cases {
        let mut module = module(UNIT, Vec::new());
        module.types.push(Type {
            name: "Bad".into(),
            kind,
            size: 8,
            align: 4,
            host_layout: false,
        });
        assert_invalid(module, complaint);
    }
}
