# Prints what is wrong with each event on the input, by OCSF's own source files. $files[0] has
# them by their paths.

$files[0] as $file
| $file["dictionary.json"] as $dictionary
| $dictionary.types.attributes as $types
| def named($folder): [$file | to_entries[] | select(.key | startswith($folder)).value] | INDEX(.name);
  named("events/") as $classes
| named("objects/") as $objects
|

def included($profiles):
	[.["$include"] // empty] | flatten[] | $file[.]
	| select(.meta != "profile" or IN(.name; $profiles[])).attributes;

# A class or an object, with what it inherits and includes, over what the dictionary says.
def resolve($kin; $profiles):
	def inherit:
		(.extends as $parent | $kin[$parent // ""] | if . then inherit else {} end) as $above
		| .attributes = reduce (.attributes // {} | included($profiles), del(.["$include"])) as $more
			({}; . * $more)
		| $above * .;
	inherit | .attributes |= with_entries(.value = $dictionary.attributes[.key] * .value);

def scalar_faults($attribute):
	$types[$attribute.type] as $type
	| {string_t: "string", integer_t: "number", long_t: "number", boolean_t: "boolean"}[
		$type.type // $attribute.type] as $wanted
	| if type != $wanted or (type == "number" and . != floor) then "is no \($attribute.type)"
	  elif $type.regex and (test($type.regex) | not) then "does not look like a \($attribute.type)"
	  elif $type.max_len and length > $type.max_len then "is too long"
	  elif $type.range and (. < $type.range[0] or . > $type.range[1]) then "is out of range"
	  elif $attribute.enum and ($attribute.enum[tostring] | not) then "cannot be \(.)"
	  else empty end;

def faults($shape; $profiles):
	def value_faults($attribute):
		if $attribute.type == "object" and type == "object" then empty
		elif $objects[$attribute.type] then
			faults($objects[$attribute.type] | resolve($objects; $profiles); $profiles)
		else " " + scalar_faults($attribute) end;

	. as $value
	| if type != "object" then " is no object" else
		($shape.attributes | to_entries[] | select(.value.requirement == "required")
			| select($value[.key] == null) | " lacks \(.key)"),
		($shape.constraints // {} | to_entries[]
			| (.value | map(select(. as $path | $value | getpath($path / "."))) | length) as $count
			| select($count == 0 or (.key == "just_one" and $count > 1))
			| " needs \(.key) of \(.value | join(", "))"),
		(keys[] as $key | $shape.attributes[$key] as $attribute | .[$key] | ".\($key)" + (
			if $attribute == null then " is unknown"
			elif $attribute["@deprecated"] then " is deprecated"
			elif ($attribute.is_array // false) != (type == "array") then " has the wrong shape"
			elif . == 99 and $attribute.sibling and $value[$attribute.sibling] == null
				and $key != "type_uid" then " is 99, without \($attribute.sibling)"
			elif $attribute.is_array then .[] | value_faults($attribute)
			else value_faults($attribute) end))
	end;

# The schema's compiler works these numbers out, so its sources do not list them.
([$classes[] | select(.uid) | resolve($classes; [])
	| ($file["categories.json"].attributes[.category].uid // 0) as $category
	| {name, $category, uid: (1000 * $category + .uid)}]
	+ [{name: "base_event", category: 0, uid: 0}] | INDEX(.uid)) as $numbered
| inputs
| $numbered[.class_uid | tostring] as $class
| (.metadata.profiles // []) as $profiles
| "\(.unmapped.operation): event" + if $class == null then ".class_uid is unknown" else
	(select(.category_uid != $class.category) | ".category_uid is not its class's"),
	(select(.type_uid != 100 * .class_uid + .activity_id) | ".type_uid is not its activity's"),
	(select(.metadata.version != $file["version.json"].version) | ".metadata.version is another"),
	faults($classes[$class.name] | resolve($classes; $profiles)
		| del(.attributes["class_uid", "category_uid", "type_uid"].enum); $profiles)
end
