--- !<tag:barectf.org,2020/3/config>
# A producer that is not ours: aligned and packed integers, floats, strings and arrays.
trace:
  type:
    $include: [stdint.yaml, stdreal.yaml, stdmisc.yaml]
    native-byte-order: little-endian
    clock-types:
      ticks: {frequency: 32768, offset: {seconds: 1700000000}, $c-type: uint64_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: ticks
        event-record-types:
          reading:
            payload-field-type:
              class: struct
              members:
                - small: {field-type: {class: sint, size: 5, alignment: 1}}
                - odd: {field-type: {class: uint, size: 43, alignment: 1}}
                - level: double
                - ratio: float
                - unit: string
                - state:
                    field-type: {class: uenum, size: 8, mappings: {idle: [0], busy: [[1, 5]]}}
                - samples: {field-type: {class: dynamic-array, element-field-type: int16}}
          tick:
            payload-field-type:
              class: struct
              members:
                - flag: uint8
                - count: uint64
