//! The algebra and the prover against brute force, on seeded random cases.

use fastrand::Rng;

use super::{
    facts::Fact,
    polynomial::{Atom, Polynomial},
    prover::{Assuming, Premise, Prover},
    range::Range,
};

const ATOMS: usize = 3;

fn value(polynomial: &Polynomial, of: impl Fn(Atom) -> i128) -> i128 {
    let terms = polynomial.terms();
    terms
        .map(|(atoms, factor)| factor * atoms.map(&of).product::<i128>())
        .sum()
}

fn random(rng: &mut Rng, atoms: &[Atom]) -> Polynomial {
    let mut sum = Polynomial::constant(rng.i128(-8..=8));
    for _ in 0..rng.u8(1..4) {
        let mut term = Polynomial::atom(atoms[rng.usize(..atoms.len())]);
        if rng.u8(..4) == 0 {
            term = term
                .times(&Polynomial::atom(atoms[rng.usize(..atoms.len())]))
                .unwrap();
        }
        sum = sum.plus_times(rng.i128(-3..=3), &term).unwrap();
    }
    sum
}

#[test]
fn polynomials_compute_as_their_values_do() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| random(&mut rng, &[1, 2, 1 << 20]));
        let point = [(); 3].map(|()| rng.i128(-9..=9));
        let at = |polynomial: &Polynomial| value(polynomial, |atom| point[atom as usize % 3]);
        let product = a.times(&b).unwrap();
        assert_eq!(at(&product), at(&a) * at(&b));
        assert_eq!(at(&a.minus(&b).unwrap()), at(&a) - at(&b));
        assert_eq!(product, b.times(&a).unwrap());
        if let Some(quotient) = product.divided_by(&b) {
            assert_eq!(at(&quotient) * at(&b), at(&product));
        }
        if product.top() != 0 {
            let ((coefficient, rest), top) = (product.split(), Polynomial::atom(product.top()));
            assert_eq!(at(&coefficient) * at(&top) + at(&rest), at(&product));
        }
    }
}

#[test]
fn what_is_shown_holds_at_every_point_that_keeps_the_facts() {
    let (mut rng, mut shown) = (Rng::with_seed(2), 0);
    for _ in 0..3000 {
        let mut prover = Prover::new(Assuming::Nothing);
        let limits = [(); ATOMS].map(|()| Range::new(rng.i128(-3..=1), rng.i128(2..=5)));
        let atoms = limits.map(|limit| prover.facts.new_atom(limit, false));
        let facts = [(); 3].map(|()| (random(&mut rng, &atoms), rng.u8(..5) == 0));
        for (fact, is_disequality) in facts.clone() {
            prover.facts.assume(if is_disequality {
                Fact::NotZero(fact)
            } else {
                Fact::AtLeastZero(fact)
            });
        }
        let goal = random(&mut rng, &atoms);
        if !prover.shows(&goal, Premise::Launch) {
            continue;
        }
        let [xs, ys, zs] = limits.map(|limit| limit.low..=limit.high);
        for point in xs
            .flat_map(|x| ys.clone().map(move |y| [x, y]))
            .flat_map(|[x, y]| zs.clone().map(move |z| [x, y, z]))
        {
            let at = |polynomial| value(polynomial, |atom| point[(atom - atoms[0]) as usize]);
            if facts.iter().all(|(fact, is_disequality)| {
                if *is_disequality {
                    at(fact) != 0
                } else {
                    at(fact) >= 0
                }
            }) {
                assert!(at(&goal) >= 0, "{goal:?} from {facts:?} at {point:?}");
                shown += usize::from(prover.facts.limit(&goal).low < 0);
            }
        }
    }
    assert!(shown > 1000, "only {shown} points needed the facts");
}
