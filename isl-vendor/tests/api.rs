use isl_sys::*;

fn triangle() -> Set {
    Set::read_from_str("[n] -> { S[i, j] : 0 <= j <= i < n }")
}

/// Work that takes a few hundred operations.
fn last_point() -> Set {
    triangle().lexmax()
}

#[test]
fn borrowed_arguments_stay_usable() -> Result<()> {
    let all = triangle();
    let column = all.clone().fix_val(DimType::Set, 1, 0);
    let rest = all.clone().subtract(&column);
    assert!(rest.is_disjoint(&column)?);
    assert!(rest.union(column).is_equal(&all)?);
    assert_eq!(UnionSet::from(&all).sets()?.len(), 1);
    Ok(())
}

#[test]
fn null_flows_to_the_first_result() {
    let broken = Set::read_from_str("{ [i] : ");
    let error = Error::Isl("syntax error".into());
    assert_eq!(broken.to_string(), "null");
    assert_eq!(broken.get_tuple_name(), None);
    assert_eq!(broken.dim(DimType::Set), Err(error.clone()));
    assert_eq!(triangle().intersect(&broken).is_empty(), Err(error.clone()));
    assert_eq!(broken.dim_max(0).pieces().unwrap_err(), error);
}

#[test]
fn unusable_arguments_are_named() {
    assert_eq!(Id::new("a\0b").checked().unwrap_err(), Error::Isl("a string contains NUL".into()));
    let too_far = triangle().project_out(DimType::Set, 1 << 32, 1);
    assert_eq!(
        too_far.checked().unwrap_err(),
        Error::Isl("a position or count is too large".into())
    );
}

#[test]
fn only_integers_that_fit_convert() {
    for value in [i64::MIN, -1, 0, 1 << 31, i64::MAX] {
        assert_eq!(Val::from(value).to_i64(), Ok(value));
    }
    for value in [
        Val::from(i64::MAX).add(1),
        Val::from(i64::MIN).sub(1),
        Val::one().div(2),
        Val::infty(),
        Val::nan(),
    ] {
        assert_eq!(value.to_i64(), Err(Error::Overflow));
    }
}

#[test]
fn pieces_pair_domains_with_values() -> Result<()> {
    let pieces = PwAff::read_from_str("{ [i] -> [i] : i >= 0; [i] -> [-i] : i < 0 }").pieces()?;
    let printed: Vec<_> =
        pieces.iter().map(|(domain, value)| format!("{domain} {value}")).collect();
    assert_eq!(printed, ["{ [i] : i >= 0 } { [i] -> [(i)] }", "{ [i] : i < 0 } { [i] -> [(-i)] }"]);
    Ok(())
}

#[test]
fn outer_work_goes_on_after_an_inner_budget() {
    with_budget(1_000_000, || {
        let before = operations_used();
        assert_eq!(with_budget(10, last_point).checked().unwrap_err(), Error::Budget);
        assert_eq!(operations_used() - before, 10);
        assert_eq!(last_point().is_empty(), Ok(false));
    });
}

#[test]
fn an_inner_budget_is_capped_by_the_outer() {
    assert_eq!(
        with_budget(10, || with_budget(u64::MAX, || last_point().is_empty())),
        Err(Error::Budget)
    );
    assert_eq!(with_budget(0, || last_point().is_empty()), Err(Error::Budget));
}

#[test]
fn unwinding_lifts_a_budget() {
    assert!(std::panic::catch_unwind(|| with_budget(0, || panic!("abandoned"))).is_err());
    assert_eq!(last_point().is_empty(), Ok(false));
}

#[test]
fn printing_is_free() {
    let set = Set::read_from_str("{ [i] : i >= 0 }");
    let before = operations_used();
    assert_eq!(with_budget(0, || set.to_string()), "{ [i] : i >= 0 }");
    assert_eq!(operations_used(), before);
}

#[test]
fn a_budget_may_run_out_at_any_step() -> Result<()> {
    let read = || {
        UnionMap::read_from_str(
            "[n] -> { S[i] -> A[floor(i / 2)] : 0 <= i < n; S[i] -> A[i] : n <= i < 9 }",
        )
    };
    let is_injective =
        |accesses: &UnionMap| accesses.clone().coalesce().reverse().lexmax().is_injective();
    let expected = is_injective(&read())?;
    for budget in 0.. {
        let accesses = read();
        match with_budget(budget, || is_injective(&accesses)) {
            Ok(answer) => {
                assert_eq!(answer, expected);
                break;
            }
            Err(error) => assert_eq!(error, Error::Budget),
        }
        // isl simplifies shared objects in place, so a failure can spoil an input, but never falsify it.
        assert_ne!(accesses.is_equal(&read()), Ok(false));
    }
    Ok(())
}

/// The context becomes empty at its third constraint once `z` is known. Unmended, isl writes past
/// the end of its tableau here, and glibc aborts.
#[test]
fn gist_survives_a_context_that_an_equality_empties() -> Result<()> {
    let set = |first: &str, others: String| {
        BasicSet::read_from_str(&format!("{{ [z, x, y, w] : {first} {others} }}"))
    };
    let lower = (1..=12).map(|k| format!(" and {k}x + w >= -{}", k * k));
    let upper = (2..=30).map(|k| format!(" and {k}x + w <= {}", 1000 + k * k));
    let context = set("x >= 0 and y >= 0 and x + y <= z", upper.collect());
    let gist = set("z = -5", lower.collect()).gist(&context);
    assert!(gist.intersect(context).is_empty()?);
    Ok(())
}
