//! Defines C++ types with the layout that the IR gives, and asserts that layout.

use gpuca_ir::{Field, Module, Scalar, Type, TypeId, TypeKind, Variant};

use super::{Dialect, arithmetic::literal, code::comma_separated, names::Namer, writer::Writer};

/// How C++ spells the types of a module. One of size zero is `void`, and has no values.
pub struct Types<'a> {
    module: &'a Module,
    dialect: &'a dyn Dialect,
    spellings: Vec<Spelling>,
}

#[derive(Default)]
struct Spelling {
    name: String,
    /// By variant and field.
    fields: Vec<Vec<String>>,
    /// The member for each variant, if the type is a union. Otherwise it holds all fields itself.
    union_members: Option<Vec<String>>,
    /// The function that makes each variant, if the fields lie side by side.
    constructors: Vec<String>,
}

struct Member {
    name: String,
    type_name: String,
    offset: u64,
    size: u64,
    align: u64,
    /// It may be copied while uninitialised, which C++ allows only within a union.
    may_be_unset: bool,
}

impl<'a> Types<'a> {
    pub fn define(
        module: &'a Module,
        is_needed: &[bool],
        dialect: &'a dyn Dialect,
        namer: &mut Namer<'_>,
        out: &mut Writer,
    ) -> Self {
        let mut types = Self {
            module,
            dialect,
            spellings: Vec::new(),
        };
        // Members must not hide the name of any type, so these come first.
        for (ty, &is_needed) in module.types.iter().zip(is_needed) {
            let name = match &ty.kind {
                _ if ty.size == 0 || !is_needed => "void".to_owned(),
                TypeKind::Scalar(scalar) => scalar.name().to_owned(),
                TypeKind::Pointer(target) => format!("{}*", types.name(*target)),
                TypeKind::Array(element, len) => format!("Array<{}, {len}>", types.name(*element)),
                TypeKind::Struct(_) | TypeKind::Enum { .. } => namer.name(&type_stem(&ty.name)),
            };
            types.spellings.push(Spelling {
                name,
                ..Spelling::default()
            });
        }
        for (index, ty) in module.types.iter().enumerate() {
            match &ty.kind {
                _ if ty.size == 0 || !is_needed[index] => {}
                TypeKind::Struct(fields) => types.define_struct(index, fields, namer, out),
                TypeKind::Enum { tag, variants } => {
                    types.define_enum(index, *tag, variants, namer, out);
                }
                _ => {}
            }
        }
        types
    }

    pub fn name(&self, ty: TypeId) -> &str {
        &self.spellings[ty.0 as usize].name
    }

    /// A field's name within its struct, or within its variant's member of a union.
    pub fn field(&self, ty: TypeId, variant: u32, field: usize) -> &str {
        &self.spellings[ty.0 as usize].fields[variant as usize][field]
    }

    /// The member that holds the variant's tag and fields, if the enum is a union.
    pub fn union_member(&self, ty: TypeId, variant: u32) -> Option<&str> {
        let members = self.spellings[ty.0 as usize].union_members.as_ref()?;
        Some(&members[variant as usize])
    }

    /// The function that builds the variant from its fields of non-zero size, if the type has such
    /// functions.
    pub fn constructor(&self, ty: TypeId, variant: u32) -> Option<String> {
        let spelling = &self.spellings[ty.0 as usize];
        let function = spelling.constructors.get(variant as usize)?;
        Some(format!("{}::{function}", spelling.name))
    }

    fn define_struct(&mut self, index: usize, fields: &[Field], namer: &Namer, out: &mut Writer) {
        let mut namer = namer.inner();
        let names: Vec<_> = fields.iter().map(|field| namer.name(&field.name)).collect();
        let members = self.members(fields, &names);
        self.spellings[index].fields.push(names);
        self.write_struct(index, members, &[], &mut namer, out);
    }

    fn define_enum(
        &mut self,
        index: usize,
        tag: Scalar,
        variants: &[Variant],
        namer: &Namer,
        out: &mut Writer,
    ) {
        let mut namer = namer.inner();
        namer.name("tag");
        let mut groups = Vec::new();
        for variant in variants {
            let name_field =
                |field: &Field| namer.name(&format!("{}_{}", variant.name, field.name));
            let names: Vec<_> = variant.fields.iter().map(name_field).collect();
            groups.push(self.members(&variant.fields, &names));
            self.spellings[index].fields.push(names);
        }
        let mut spans: Vec<_> = (groups.iter().flatten())
            .map(|member| (member.offset, member.offset + member.size))
            .collect();
        spans.sort_unstable();
        if spans.windows(2).all(|pair| pair[0].1 <= pair[1].0) {
            let mut methods = Vec::new();
            if !spans.is_empty() {
                for (variant, members) in variants.iter().zip(&groups) {
                    methods.push(self.define_constructor(index, tag, variant, members, &mut namer));
                }
            }
            let members = groups.into_iter().flatten().map(|member| Member {
                may_be_unset: true,
                ..member
            });
            let members = members.chain([tag_member(tag)]);
            return self.write_struct(index, members.collect(), &methods, &mut namer, out);
        }

        let ty = &self.module.types[index];
        let name = &self.spellings[index].name;
        let mut union_members = Vec::new();
        let mut offsets = Vec::new();
        out.open(&format!("union alignas({}) {name}", ty.align));
        // A copy must not skip what one variant holds in the padding of another.
        let word = ty.align.min(8);
        let words = namer.name("words");
        out.line(&format!("u{} {words}[{}];", 8 * word, ty.size / word));
        out.line(&format!("{} tag;", tag.name()));
        for (variant, mut members) in variants.iter().zip(groups) {
            let holder = namer.name(&variant.name);
            let path = |member: &Member| (format!("{holder}.{}", member.name), member.offset);
            offsets.extend(members.iter().map(path));
            members.push(tag_member(tag));
            out.open("struct");
            write_members(&mut members, &mut namer, out);
            out.close(&format!(" {holder};"));
            union_members.push(holder);
        }
        out.close(";");
        assert_layout(self.dialect, name, ty, offsets, out);
        self.spellings[index].union_members = Some(union_members);
    }

    /// The constructor leaves the fields of other variants uninitialised. Zeros there would cost a
    /// select each, and a pointer that may be null loses its known address space.
    fn define_constructor(
        &mut self,
        index: usize,
        tag: Scalar,
        variant: &Variant,
        members: &[Member],
        namer: &mut Namer,
    ) -> String {
        let function = namer.name(&variant.name);
        let made = namer.inner().name("made");
        let spelling = &mut self.spellings[index];
        let ty = &spelling.name;
        let parameters = members
            .iter()
            .map(|member| format!("{} {}", member.type_name, member.name));
        let fields = members
            .iter()
            .map(|Member { name, .. }| format!(" {made}.{name} = {name};"));
        let definition = format!(
            "static {} {ty} {function}({}) {{ {ty} {made}; {made}.tag = {};{} return {made}; }}",
            self.dialect.function_qualifiers(true),
            comma_separated(parameters),
            literal(tag, variant.discriminant),
            fields.collect::<String>(),
        );
        spelling.constructors.push(function);
        definition
    }

    fn members(&self, fields: &[Field], names: &[String]) -> Vec<Member> {
        let members = fields.iter().zip(names).map(|(field, name)| Member {
            name: name.clone(),
            type_name: self.name(field.ty).to_owned(),
            offset: field.offset,
            size: self.module[field.ty].size,
            align: self.module[field.ty].align,
            may_be_unset: false,
        });
        members.filter(|member| member.size > 0).collect()
    }

    fn write_struct(
        &self,
        index: usize,
        mut members: Vec<Member>,
        methods: &[String],
        namer: &mut Namer,
        out: &mut Writer,
    ) {
        let ty = &self.module.types[index];
        let name = &self.spellings[index].name;
        if members.iter().any(|member| member.align == ty.align) {
            out.open(&format!("struct {name}"));
        } else {
            out.open(&format!("struct alignas({}) {name}", ty.align));
        }
        let end = write_members(&mut members, namer, out);
        write_padding(end, ty.size, ty.align, namer, out);
        for method in methods {
            out.line(method);
        }
        out.close(";");
        let offsets = members
            .into_iter()
            .map(|member| (member.name, member.offset));
        assert_layout(self.dialect, name, ty, offsets, out);
    }
}

/// Keeps `&[u32]` and `(u32,)` from being called `u32_2`.
fn type_stem(rust_name: &str) -> String {
    match rust_name.chars().next() {
        Some('&' | '*') => format!("Slice {}", rust_name.replace("mut ", "")),
        Some('(') => format!("Tuple {rust_name}"),
        _ => rust_name.to_owned(),
    }
}

fn tag_member(tag: Scalar) -> Member {
    Member {
        name: "tag".to_owned(),
        type_name: tag.name().to_owned(),
        offset: 0,
        size: tag.size(),
        align: tag.size(),
        may_be_unset: false,
    }
}

/// Returns the offset at which the members end.
fn write_members(members: &mut [Member], namer: &mut Namer, out: &mut Writer) -> u64 {
    members.sort_by_key(|member| member.offset);
    let mut end = 0;
    for member in members {
        write_padding(end, member.offset, member.align, namer, out);
        let declaration = format!("{} {};", member.type_name, member.name);
        out.line(&match member.may_be_unset {
            true => format!("union {{ {declaration} }};"),
            false => declaration,
        });
        end = member.offset + member.size;
    }
    end
}

/// Fills a gap, unless alignment leaves it anyway.
fn write_padding(from: u64, to: u64, align: u64, namer: &mut Namer, out: &mut Writer) {
    if from.next_multiple_of(align) < to {
        out.line(&format!("u8 {}[{}];", namer.name("padding"), to - from));
    }
}

fn assert_layout(
    dialect: &dyn Dialect,
    name: &str,
    ty: &Type,
    offsets: impl IntoIterator<Item = (String, u64)>,
    out: &mut Writer,
) {
    let Type { size, align, .. } = ty;
    out.line(&format!(
        "static_assert(sizeof({name}) == {size} && alignof({name}) == {align});"
    ));
    for (member, offset) in offsets.into_iter().filter(|&(_, offset)| offset > 0) {
        out.line(&format!(
            "static_assert({} == {offset});",
            dialect.offset_of(name, &member)
        ));
    }
    out.line("");
}
