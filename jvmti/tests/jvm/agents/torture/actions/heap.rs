//! Tags, walks and collections.

use jvmti::heap::{HeapObject, TagSpace, Visit};
use jvmti::prelude::*;

use crate::scene::Scene;

actions!(tag, collect_garbage, walk_objects, walk_references, fetch_what_was_tagged, locate);

fn tag(scene: &Scene<'_>) -> Result {
    let (heap, object) = (scene.env.heap(), scene.object()?);
    all![
        heap.set_tag(&object, 5),
        heap.tag(&object),
        heap.tagged(scene.vm()?, &[5]),
        heap.count_tagged(scene.vm()?, &[5])
    ]
}

fn collect_garbage(scene: &Scene<'_>) -> Result {
    scene.vm()?.collect_garbage()
}

/// Ends a walk after a while, since a whole one is slow.
fn for_a_while(scene: &Scene<'_>) -> impl FnMut() -> Visit + Send + use<> {
    let mut left = scene.below(5000);
    move || left.checked_sub(1).map_or(Visit::Stop, |less| (left = less, Visit::Continue).1)
}

fn walk_objects(scene: &Scene<'_>) -> Result {
    let (class, mut next, walk) = (scene.class()?, for_a_while(scene), scene.env.heap().walk());
    let walk = match scene.below(4) {
        0 => walk.of_class(&class),
        1 => walk.legacy().tagged(false),
        2 => walk.class_tagged(false).on_string(|_, _| Visit::Continue),
        _ => walk
            .on_primitive_array(|_, _| Visit::Continue)
            .on_primitive_field(|_, _, _| Visit::Continue),
    };
    let props = scene.props();
    walk.objects(|_| (props.sweep(), next()).1)
}

fn walk_references(scene: &Scene<'_>) -> Result {
    let (start, mut next, walk) = (scene.object()?, for_a_while(scene), scene.env.heap().walk());
    let walk = if scene.below(3) == 0 { walk.legacy() } else { walk };
    walk.references((scene.below(2) == 0).then_some(&start), |_| next())
}

fn fetch_what_was_tagged(scene: &Scene<'_>) -> Result {
    let (vm, mut count) = (scene.vm()?, scene.below(2000));
    let space = TagSpace::new(vm)?;
    let mut tag = |object: &HeapObject<'_>| {
        count += 1;
        let is_large_int_array =
            object.array_length().is_some_and(|len| len > 200 && object.size() / len as u64 == 4);
        object.set_tag((count % 2000 == 0 || is_large_int_array).into());
        Visit::Continue
    };
    let heap = space.heap(vm);
    // Where gaps can be met, the first is refused.
    if heap.walk().objects(&mut tag).is_err() {
        heap.walk().of_class(&scene.program()?.class()?).objects(&mut tag)?;
        heap.walk().references(None, |reference| tag(reference.target()))?;
    }
    let found = space.heap(vm).tagged(vm, &[1])?;
    let found: Vec<_> =
        found.iter().take(100).map(|(object, _)| (object, object.class())).collect();
    let _ = vm.new_string("over any filler");
    for (object, class) in found {
        assert!(object.is_instance_of(&class?), "an object has changed its class");
        super::objects::describe(object)?;
    }
    scene.props().leave(space);
    Ok(())
}

fn locate(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let places = jvmti::hotspot::locate_objects(vm, [&scene.object()?])?;
    all![
        jvmti::hotspot::locate_address(vm, places[0].address()),
        jvmti::hotspot::Counters::read(vm)
    ]
}
