//! The board as pieces, and which of them a new board changes.

use std::ops::Range;

use glam::{Vec2, Vec3, vec3};
use lamplight_shared::wording::rooms_in_order;
use lamplight_shared::{Board, Desk};

use super::building::{self, HEIGHT, PLINTH, RIM};
use super::layout::lay_out;
use super::pieces::{Builder, Layer, Piece};
use super::workstation::{self, SLOTS};

/// Each layer holds the desks' pieces, in the order of `seats`, and then the building's.
#[derive(Default)]
pub struct Model {
    roster: String,
    pub bounds: Bounds,
    pub seats: Vec<Seat>,
    pub signs: Vec<Sign>,
    pub layers: [Vec<Piece>; Layer::ALL.len()],
}

pub struct Seat {
    pub desk: Desk,
    /// The middle of its cell, on the floor.
    pub at: Vec3,
}

/// Where a room's name hangs.
pub struct Sign {
    pub at: Vec3,
    pub colour: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub least: Vec3,
    pub most: Vec3,
}

impl Bounds {
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|bits| {
            Vec3::select([1, 2, 4].map(|axis| bits & axis != 0).into(), self.most, self.least)
        })
    }
}

#[derive(Debug, PartialEq)]
pub enum Update {
    Rebuilt,
    /// The seats that changed; perhaps none.
    Patched(Vec<usize>),
}

impl Model {
    pub fn follow(&mut self, board: &Board) -> Update {
        if self.roster != board.roster {
            // Freed first, so that the new model reuses its memory: WebAssembly's never shrinks.
            *self = Self::default();
            *self = Self::new(board);
            return Update::Rebuilt;
        }
        let mut patched = Vec::new();
        for number in 0..self.seats.len() {
            let held = &mut self.seats[number].desk;
            if let Some(desk) = board.desk(&held.id).filter(|desk| desk.hash != held.hash) {
                *held = desk.clone();
                self.dress(number);
                patched.push(number);
            }
        }
        Update::Patched(patched)
    }

    /// Where a seat's pieces lie in a layer.
    pub fn slots(layer: Layer, seat: usize) -> Range<usize> {
        seat * SLOTS[layer as usize]..(seat + 1) * SLOTS[layer as usize]
    }

    fn new(board: &Board) -> Self {
        let layout =
            lay_out(&rooms_in_order(board).map(|room| room.desks.len()).collect::<Vec<_>>());
        let on_floor = |point: Vec2| vec3(point.x, 0.0, point.y);
        let bounds = Bounds {
            least: vec3(-RIM, -PLINTH, -RIM),
            most: on_floor(layout.size + RIM).with_y(HEIGHT),
        };
        let mut model = Self { roster: board.roster.clone(), bounds, ..Self::default() };
        for (number, (room, plan)) in rooms_in_order(board).zip(&layout.rooms).enumerate() {
            let seat = |(id, at): (&String, &Vec2)| {
                Some(Seat { desk: board.desk(id)?.clone(), at: on_floor(*at) })
            };
            model.seats.extend(room.desks.iter().zip(&plan.seats).filter_map(seat));
            let height = if plan.corner.y == 0.0 { HEIGHT } else { 0.55 };
            let at = on_floor(plan.corner) + vec3((plan.size.x / 2.0).min(1.4), height, 0.0);
            model.signs.push(Sign { at, colour: building::accent(number) });
        }
        let mut builder = Builder::default();
        builder.layers = SLOTS.map(|slots| vec![Piece::default(); slots * model.seats.len()]);
        building::build(&mut builder, &layout);
        model.layers = builder.layers;
        (0..model.seats.len()).for_each(|seat| model.dress(seat));
        model
    }

    fn dress(&mut self, number: usize) {
        let seat = &self.seats[number];
        let mut builder = Builder::default();
        builder
            .within(seat.at.into(), [0.0; 2], &|builder| workstation::build(builder, &seat.desk));
        for (layer, pieces) in Layer::ALL.into_iter().zip(builder.layers) {
            let slots = &mut self.layers[layer as usize][Self::slots(layer, number)];
            slots.fill(Piece::default());
            slots[..pieces.len()].copy_from_slice(&pieces);
        }
    }
}

#[cfg(test)]
mod tests {
    use lamplight_shared::Condition;

    use super::*;
    use crate::scene::testing::board;

    fn looking(condition: Condition, id: &str) -> Desk {
        Desk { id: id.to_owned(), hash: condition.word().to_owned(), condition, ..Desk::default() }
    }

    fn pieces(desk: &Desk) -> [Vec<Piece>; 5] {
        let mut builder = Builder::default();
        workstation::build(&mut builder, desk);
        builder.layers
    }

    #[test]
    fn a_changed_hash_redresses_that_desk_alone_and_only_a_new_roster_rebuilds() {
        let (mut model, mut board) = (Model::default(), board(&[3, 4]));
        assert_eq!(model.follow(&board), Update::Rebuilt);
        assert_eq!(model.follow(&board), Update::Patched(vec![]));
        let before = model.layers.clone();
        board.desks[4] = looking(Condition::Blocked, &board.desks[4].id);
        assert_eq!(model.follow(&board), Update::Patched(vec![4]));
        assert!(model.layers != before && model.layers == Model::new(&board).layers);
        for (layer, before) in Layer::ALL.into_iter().zip(before) {
            let mut moved = (0..before.len())
                .filter(|&slot| before[slot] != model.layers[layer as usize][slot]);
            assert!(moved.all(|slot| Model::slots(layer, 4).contains(&slot)));
        }
        board.roster.push('!');
        assert_eq!(model.follow(&board), Update::Rebuilt);
    }

    #[test]
    fn every_figure_in_every_state_fits_its_slots_and_no_slot_is_wasted() {
        let mut most = [0; 5];
        for (number, condition) in
            (0..200).flat_map(|number| Condition::ALL.map(|condition| (number, condition)))
        {
            let layers =
                pieces(&Desk { top: true, ..looking(condition, &format!("bot-{number}")) });
            assert!(layers.iter().flatten().flat_map(Piece::floats).flatten().all(f32::is_finite));
            most = std::array::from_fn(|layer| most[layer].max(layers[layer].len()));
        }
        assert_eq!(most, SLOTS);
    }

    #[test]
    fn states_differ_in_shape_and_only_live_desks_cast_lamplight() {
        for condition in Condition::ALL {
            let dressed = pieces(&looking(condition, "a"));
            let is_live = matches!(
                condition,
                Condition::Working | Condition::Idle | Condition::Blocked | Condition::Unclear
            );
            assert_eq!(!dressed[Layer::Pools as usize].is_empty(), is_live, "{condition:?}");
            let alike =
                Condition::ALL.into_iter().filter(|other| pieces(&looking(*other, "a")) == dressed);
            let gone_dark = matches!(condition, Condition::Silent | Condition::Unreadable);
            assert_eq!(alike.count(), if gone_dark { 2 } else { 1 }, "{condition:?}");
        }
        assert_ne!(pieces(&looking(Condition::Idle, "a")), pieces(&looking(Condition::Idle, "b")));
    }
}
