//! Tags and walks.

use jvmti::heap::{HeapReference, ReferenceKind, TagSpace, Visit, Walk};
use jvmti::prelude::*;

use crate::Coverage;
use crate::kit::{Fixture, OLD, until};

/// The nodes of the graph, each tagged with its id in a new space.
fn tagged_nodes(vm: &Live) -> Result<(TagSpace, Vec<Object<'_>>)> {
    let (space, mut nodes) = (TagSpace::new(vm)?, Vec::new());
    let mut node: Object = Fixture::new(vm, "CoverageHeap")?.get("first")?;
    for id in 1..=4 {
        space.heap(vm).set_tag(&node, id)?;
        let next = node.get_field("next")?;
        nodes.push(std::mem::replace(&mut node, next));
    }
    Ok((space, nodes))
}

pub(crate) fn tags(agent: &Coverage, vm: &Live) -> Result {
    let ((space, nodes), own) = (tagged_nodes(vm)?, vm.heap());
    own.set_tag(&nodes[1], i64::MIN)?;
    same!((own.tag(&nodes[0])?, own.tag(&nodes[1])?), (0, i64::MIN));
    let mut found = space.heap(vm).tagged(vm, &[2, 4, 9])?;
    found.sort_by_key(|(_, tag)| *tag);
    same!(found, [(nodes[1].clone(), 2), (nodes[3].clone(), 4)]);
    own.set_tag(&nodes[1], 0)?;
    same!((own.tagged(vm, &[i64::MIN])?, own.tagged(vm, &[])?), (vec![], vec![]));
    drop(found);
    drop(space);
    same!(TagSpace::new(vm)?.heap(vm).tag(&nodes[0])?, 0);

    same!(nodes[0].identity_hash()?, nodes[0].call::<i32>("hashCode", "()I", &[])?);
    same!(vm.new_array(&[0_i64; 1000])?.size()?, 8016);

    let freed = agent.record(vm, &[Event::ObjectFree], || {
        own.set_tag(&vm.new_string("garbage")?, 41)?;
        own.set_tag(&nodes[0], 42)?;
        vm.collect_garbage()?;
        until("the object is freed", || agent.has_noted("freed 41"))
    })?;
    same!(freed, ["freed 41"]);
    Ok(())
}

fn tags_seen(walk: Walk<'_>) -> Result<Vec<i64>> {
    let mut tags = Vec::new();
    walk.objects(|object| {
        tags.push(object.tag());
        Visit::Continue
    })?;
    tags.sort_unstable();
    Ok(tags)
}

pub(crate) fn objects(_: &Coverage, vm: &Live) -> Result {
    vm.collect_garbage()?;
    let (fixture, (space, nodes)) = (Fixture::new(vm, "CoverageHeap")?, tagged_nodes(vm)?);
    let (heap, node, leaf) = (space.heap(vm), nodes[0].class()?, nodes[3].class()?);
    same!(tags_seen(heap.walk().of_class(&node))?, [1, 2, 3]);
    same!(tags_seen(heap.walk().legacy().of_class(&node))?, [1, 2, 3, 4]);
    same!(tags_seen(heap.walk().tagged(true))?, [1, 2, 3, 4]);
    same!(tags_seen(heap.walk().legacy().tagged(true))?, [1, 2, 3, 4]);
    heap.set_tag(&leaf, 9)?;
    same!(tags_seen(heap.walk().class_tagged(true))?, [4]);
    same!(tags_seen(heap.walk().tagged(true).class_tagged(false))?, [1, 2, 3, 9]);
    fails!(tags_seen(heap.walk().legacy().class_tagged(true)), InvalidInput, "legacy");

    for legacy in [false, true] {
        let walk = || if legacy { heap.walk().legacy() } else { heap.walk() };
        let mut seen = Vec::new();
        heap.set_tag(&nodes[3], 0)?;
        walk().of_class(&leaf).tagged(false).objects(|object| {
            seen.push((object.class_tag(), object.size(), object.array_length()));
            object.set_tag(4);
            Visit::Continue
        })?;
        same!((seen, heap.tag(&nodes[3])?), (vec![(9, nodes[3].size()?, None)], 4));

        let mut visits = 0;
        walk().objects(|_| (visits += 1, Visit::Stop).1)?;
        walk().references(None, |_| (visits += 1, Visit::Stop).1)?;
        let mut panic = || -> Visit {
            visits += 1;
            std::panic::resume_unwind(Box::new("enough"))
        };
        fails!(walk().objects(|_| panic()), Panicked, "enough");
        fails!(walk().references(None, |_| panic()), Panicked, "enough");
        same!(visits, 4);
    }

    let space = TagSpace::new(vm)?;
    let (heap, arrays) = (space.heap(vm), fixture.get::<jvmti::java::Array>("values")?);
    for index in 0..arrays.len() {
        heap.set_tag(&arrays.get(index)?, index as i64 + 1)?;
    }
    heap.set_tag(&fixture.get("text")?, 20)?;
    let values = vm.find_class("CoverageValues")?.new_object("()V", &[])?;
    heap.set_tag(&values, 21)?;
    heap.set_tag(&node, 22)?;
    let (mut arrays, mut texts, mut fields, mut statics) = (vec![], vec![], vec![], vec![]);
    let walk = heap.walk().tagged(true).on_primitive_array(|array, items| {
        arrays.push((array.tag(), format!("{items:?}")));
        Visit::Continue
    });
    let walk = walk.on_string(|_, units| (texts.push(units.to_vec()), Visit::Continue).1);
    let walk = walk.on_primitive_field(|holder, kind, value| {
        match (holder.tag(), kind) {
            (21, ReferenceKind::Field(index)) => fields.push((index, value.to_string())),
            (22, kind) => statics.push((kind, value.to_string())),
            _ => {}
        }
        Visit::Continue
    });
    walk.objects(|_| Visit::Continue)?;
    let in_order = |mut items: Vec<(i64, String)>| {
        items.sort();
        items.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    };
    let expected = "Boolean([1, 0]) Byte([-1]) Char([120]) Short([-2]) Int([3]) Long([4]) \
                    Float([5.5]) Double([6.5]) Long([])";
    same!(in_order(arrays), expected);
    let fields = fields.into_iter().map(|(index, text)| (index as i64, text)).collect();
    same!(in_order(fields) + " \"text\"", OLD);
    same!(statics, [(ReferenceKind::StaticField(3), "99".to_owned())]);
    same!(texts, ["hé€".encode_utf16().collect::<Vec<_>>()]);
    Ok(())
}

pub(crate) fn references(agent: &Coverage, vm: &Live) -> Result {
    let (fixture, (space, nodes)) = (Fixture::new(vm, "CoverageHeap")?, tagged_nodes(vm)?);
    let heap = space.heap(vm);
    let array: jvmti::java::Array = fixture.get("values")?;
    heap.set_tag(&array, 10)?;
    heap.set_tag(&array.get(2)?, 11)?;
    for legacy in [false, true] {
        // The references between tagged objects, going no further than the tag `last`.
        let edges = |start: &Object<'_>, last| {
            let (mut edges, walk) = (Vec::new(), heap.walk());
            let visit = |reference: &HeapReference<'_>| {
                let (from, to) = (reference.referrer().unwrap().tag(), reference.target().tag());
                edges.extend((to != 0).then_some((from, *reference.kind(), to)));
                if to == 0 || to == last { Visit::Skip } else { Visit::Continue }
            };
            if legacy { walk.legacy() } else { walk }.references(Some(start), visit)?;
            Result::<_>::Ok(edges)
        };
        let next = ReferenceKind::Field(1);
        same!(edges(&nodes[0], 0)?, [(1, next, 2), (2, next, 3), (3, next, 4), (4, next, 4)]);
        same!(edges(&nodes[0], 2)?, [(1, next, 2)]);
        same!(edges(&array, 0)?, [(10, ReferenceKind::ArrayElement(2), 11)]);
    }
    let (mut targets, mut ids, leaf) = (Vec::new(), Vec::new(), nodes[3].class()?);
    let walk = heap.walk().of_class(&leaf).on_primitive_field(|holder, kind, value| {
        ids.push((holder.tag(), kind, value.to_string()));
        Visit::Continue
    });
    walk.references(Some(&nodes[0]), |reference| {
        targets.push(reference.target().tag());
        Visit::Continue
    })?;
    same!((targets, ids), (vec![4, 4], vec![(4, ReferenceKind::Field(0), "4".to_owned())]));

    agent.take();
    fixture.run::<()>("holdOnStack", &[])?;
    same!(agent.take(), ["roots"]);
    Ok(())
}

pub(crate) fn stack_roots(agent: &Coverage, vm: &Live) -> Result {
    let (space, frame, thread) = (TagSpace::new(vm)?, vm.frame(1)?, vm.current_thread()?);
    let (heap, global) = (space.heap(vm), Global::new(&vm.new_string("global")?)?);
    heap.set_tag(&frame.local("local")?, 1)?;
    heap.set_tag(&global.get(vm)?, 2)?;
    heap.set_tag(&thread, 3)?;
    for legacy in [false, true] {
        let (mut roots, walk) = (Vec::new(), heap.walk());
        if legacy { walk.legacy() } else { walk }.references(None, |reference| {
            if reference.referrer().is_none() && reference.target().tag() != 0 {
                roots.push((reference.target().tag(), *reference.kind()));
            }
            Visit::Continue
        })?;
        holds!(roots.contains(&(2, ReferenceKind::JniGlobal)));
        holds!(roots.contains(&(3, ReferenceKind::Thread)));
        holds!(roots.iter().any(|root| matches!(root, (3, ReferenceKind::JniLocal(_)))));
        let Some((_, ReferenceKind::StackLocal(root))) = roots.iter().find(|root| root.0 == 1)
        else {
            return Err(Error::other(format_args!("the variable is not among {roots:?}")));
        };
        same!((root.thread_tag, root.depth, root.slot), (3, 1, Some(0)));
        same!(root.method, Some(frame.location().method().id()));
        let exact = (Some(thread.id()?), frame.location().index());
        same!((root.thread_id, root.index), if legacy { (None, None) } else { exact });
    }
    agent.note("roots")
}
