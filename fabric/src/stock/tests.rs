use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{Choice, Stock};
use crate::cost::Costs;
use crate::elaborate;
use crate::mlir::{Form, print_mlir, read_mlir};

#[test]
fn each_lesser_choice_is_a_valid_fabric_with_no_new_name_and_no_more_area() {
    let (random, costs) = (&mut Random::seed_from_u64(5), Costs::built_in());
    for description in ["mesh:2x2", "mesh:3x2,temporal=100,topology=torus", "mesh:1x1", "grid:3x3"] {
        let stock = Stock::new(elaborate(description).unwrap());
        assert_eq!(stock.build(&stock.most()).unwrap(), stock.fabric);
        let (mut choice, mut last): (Choice, _) = (stock.most(), stock.fabric.clone());
        for _ in 0..24 {
            for (id, dial) in stock.dials.entries() {
                choice[id] =
                    if random.random_ratio(1, 8) { random.random_range(dial.least..=choice[id]) } else { choice[id] };
            }
            let fabric = stock.build(&choice).unwrap();
            let names = HashSet::<&String>::from_iter(last.components.iter().map(|it| &it.name));
            assert!(
                fabric.components.iter().all(|it| names.contains(&it.name)) && costs.area(&fabric) <= costs.area(&last)
            );
            let read = read_mlir("cut.mlir".as_ref(), &print_mlir(&fabric, Form::Custom)).unwrap();
            assert_eq!(read.identity(), fabric.identity(), "{description}");
            last = fabric;
        }
        assert!(costs.area(&last) < costs.area(&stock.fabric) / 2.0);
    }
}
