//! Where plates and signs go, so that none overlaps another and the urgent ones win.

use glam::{Vec2, Vec3, vec2, vec3};

use super::camera::Camera;

const GAP: f32 = 2.0;
/// In pixels to a metre. Below the first, calm plates keep only their names; below the second they
/// would hide the office, and are left out.
const ROOM_FOR_WORDS: f32 = 36.0;
const ROOM_FOR_NAMES: f32 = 17.0;
const ROOM_FOR_SIGNS: f32 = 8.0;
/// With more urgent desks than this, there is no keeping them all in sight.
const MOST_KEPT_CLEAR: usize = 48;
/// How far an urgent plate may stand from its desk, in its own heights.
const FURTHEST_STEP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rank {
    Blocked,
    Urgent,
    Notice,
    Sign,
    Calm,
}

#[derive(Clone, Copy)]
pub struct Label {
    /// The middle of a desk's cell, or the foot of a sign.
    pub at: Vec3,
    pub rank: Rank,
    pub whole: Vec2,
    /// Its size with the name alone.
    pub brief: Vec2,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub corner: Vec2,
    pub size: Vec2,
}

impl Rect {
    fn overlaps(&self, other: &Self) -> bool {
        self.corner.cmplt(other.corner + other.size + GAP).all()
            && other.corner.cmplt(self.corner + self.size + GAP).all()
    }
}

/// Each label's place, if it has one. `reserved` is covered by something else.
pub fn place(labels: &[Label], camera: &Camera, reserved: Rect) -> Vec<Option<Rect>> {
    let is_in_view =
        |point: Vec2| point.cmpge(Vec2::ZERO).all() && point.cmple(camera.viewport).all();
    let ranked = |rank| {
        labels
            .iter()
            .enumerate()
            .filter(move |(_, label)| label.rank == rank && is_in_view(camera.project(label.at)))
    };
    let figure = |(number, label): (usize, &Label)| {
        let size = vec2(0.7, if label.rank == Rank::Blocked { 1.6 } else { 1.0 }) * camera.scale;
        (
            number,
            Rect {
                corner: camera
                    .project(label.at + vec3(-0.12, 0.3 + 0.8 * size.y / camera.scale, 0.4))
                    - size / 2.0,
                size,
            },
        )
    };
    let urgent: Vec<_> = [Rank::Blocked, Rank::Urgent]
        .into_iter()
        .flat_map(ranked)
        .take(MOST_KEPT_CLEAR)
        .map(figure)
        .collect();
    // In a crowd, a room's name says more than one more desk's.
    let [fourth, last] = if camera.scale < ROOM_FOR_WORDS {
        [Rank::Sign, Rank::Calm]
    } else {
        [Rank::Calm, Rank::Sign]
    };
    let mut places = vec![None; labels.len()];
    let mut taken = vec![reserved];
    for (number, label) in
        [Rank::Blocked, Rank::Urgent, Rank::Notice, fourth, last].into_iter().flat_map(ranked)
    {
        let mut free = candidates(label, camera);
        free.retain(|rect| !taken.iter().any(|other| other.overlaps(rect)));
        // A desk that needs someone is hidden only by the plate of another that has nowhere else.
        let hides_nobody = |rect: &&Rect| {
            urgent.iter().all(|(other, figure)| *other == number || !figure.overlaps(rect))
        };
        let last_resort =
            free.first().filter(|_| matches!(label.rank, Rank::Blocked | Rank::Urgent));
        places[number] = free.iter().find(hides_nobody).or(last_resort).copied();
        taken.extend(places[number]);
    }
    places
}

/// The points that a desk's plate hangs from and stands on: the foot of the chair, and the top of
/// the monitor.
pub fn anchors(at: Vec3, camera: &Camera) -> [Vec2; 2] {
    [vec3(-0.12, 0.08, 0.55), vec3(0.0, 1.55, -0.6)].map(|offset| camera.project(at + offset))
}

/// Best first: under the chair, where it hides the least.
fn candidates(label: &Label, camera: &Camera) -> Vec<Rect> {
    let [front, above] = anchors(label.at, camera);
    let mut rects = Vec::new();
    let mut offer = |point: Vec2, size: Vec2, shift: Vec2| {
        let corner = point + (shift - vec2(0.5, 0.0)) * (size + GAP + 1.0);
        rects.push(Rect {
            corner: corner.min(camera.viewport - size - GAP).max(Vec2::splat(GAP)).round(),
            size,
        });
    };
    match label.rank {
        Rank::Sign if camera.scale < ROOM_FOR_SIGNS => {}
        Rank::Sign => {
            for shift in [
                vec2(0.0, -0.5),
                vec2(0.0, -1.0),
                vec2(-0.5, -0.5),
                vec2(0.7, 0.0),
                vec2(0.0, 0.5),
                vec2(-1.0, -0.5),
                vec2(-1.0, -1.5),
                vec2(1.2, 0.5),
            ] {
                offer(camera.project(label.at), label.whole, shift);
            }
        }
        Rank::Blocked | Rank::Urgent => {
            for step in (0..=FURTHEST_STEP).map(|step| step as f32) {
                for side in [0.0, -0.35, 0.5] {
                    offer(front, label.whole, vec2(side - 0.1, step));
                }
                offer(above, label.whole, vec2(0.4, -1.0 - step));
            }
        }
        Rank::Notice | Rank::Calm => {
            let sizes = [(label.whole, ROOM_FOR_WORDS), (label.brief, ROOM_FOR_NAMES)];
            for (size, _) in sizes.into_iter().filter(|(_, least)| camera.scale >= *least) {
                [0.0, -0.2, 0.2, -0.35]
                    .into_iter()
                    .for_each(|side| offer(front, size, vec2(side - 0.1, 0.0)));
                offer(above, size, vec2(0.0, -1.0));
            }
        }
    }
    rects
}

/// About how wide a text is, in ems. A plate is given this width, and cuts what does not fit.
pub fn ems(text: &str) -> f32 {
    let width = |character| match character {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | '\'' => 0.34,
        'f' | 'r' | 't' | '-' => 0.46,
        'm' | 'w' | 'M' | 'W' => 0.98,
        'A'..='Z' => 0.76,
        '\u{1100}'.. => 1.1,
        _ => 0.66,
    };
    text.chars().map(width).sum()
}

#[cfg(test)]
mod tests {
    use lamplight_testing::seeded;
    use proptest::prelude::*;

    use super::*;
    use crate::scene::model::Model;
    use crate::scene::testing::board;

    const NOTHING: Rect = Rect { corner: Vec2::ZERO, size: Vec2::ZERO };

    fn office(desks: usize, viewport: Vec2, width: f32) -> (Vec<Label>, Camera) {
        let (mut model, mut camera) = (Model::default(), Camera::default());
        model.follow(&board(&[desks]));
        camera.fit(viewport, model.bounds);
        let label =
            |at| Label { at, rank: Rank::Calm, whole: vec2(width, 34.0), brief: vec2(width, 20.0) };
        (model.seats.iter().map(|seat| label(seat.at)).collect(), camera)
    }

    #[test]
    fn with_room_to_spare_every_plate_is_whole() {
        let (labels, camera) = office(12, vec2(900.0, 700.0), 90.0);
        assert!(
            place(&labels, &camera, NOTHING)
                .iter()
                .all(|place| place.is_some_and(|rect| rect.size.y == 34.0))
        );
    }

    #[test]
    fn in_a_crowd_those_that_need_attention_win() {
        for desks in [50, 300] {
            let (mut labels, camera) = office(desks, vec2(366.0, 480.0), 150.0);
            let urgent = [20, 21, 22, desks - 1];
            urgent.iter().for_each(|&seat| labels[seat].rank = Rank::Urgent);
            let places = place(&labels, &camera, NOTHING);
            assert!(urgent.iter().all(|&seat| places[seat].is_some()) && places.contains(&None));
        }
    }

    #[test]
    fn a_pan_carries_the_plates_along_unchanged() {
        let (labels, mut camera) = office(12, vec2(900.0, 700.0), 90.0);
        camera.zoom(0.7, vec2(450.0, 350.0));
        let from_origin = |camera: &Camera| -> Vec<_> {
            let places = place(&labels, camera, NOTHING).into_iter().flatten();
            places.map(|rect| rect.corner - camera.project(Vec3::ZERO)).collect()
        };
        let before = from_origin(&camera);
        camera.pan(vec2(13.37, -7.61));
        assert_eq!((from_origin(&camera), before.len()), (before.clone(), 12));
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn plates_never_overlap_or_leave_the_view(ranks in prop::collection::vec(0..4_usize, 1..80), width in 40.0..170_f32, zoom in 0.5..6_f32) {
            let (mut labels, mut camera) = office(ranks.len(), vec2(700.0, 500.0), width);
            for (label, rank) in labels.iter_mut().zip(ranks) {
                label.rank = [Rank::Urgent, Rank::Sign, Rank::Notice, Rank::Calm][rank];
            }
            camera.zoom(zoom, vec2(200.0, 300.0));
            let mut seen = vec![Rect { corner: vec2(0.0, 450.0), size: vec2(300.0, 50.0) }];
            for rect in place(&labels, &camera, seen[0]).into_iter().flatten() {
                prop_assert!(rect.corner.min_element() >= 0.0 && (rect.corner + rect.size).cmple(camera.viewport).all());
                prop_assert!(seen.iter().all(|other| (rect.corner.max(other.corner)).cmpge((rect.corner + rect.size).min(other.corner + other.size)).any()));
                seen.push(rect);
            }
        }
    }
}
