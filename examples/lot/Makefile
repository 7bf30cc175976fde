# From a lot's table to one unit's EEPROM. `make run` starts the firmware in simavr.
GMDHGEN ?= gmdhgen
EFFORT ?= normal

# simavr loads one file, so the EEPROM's records replace the firmware's end record.
run: build/firmware.hex build/unit.eep
	grep -v :00000001FF build/firmware.hex | cat - build/unit.eep > build/image.hex
	simavr -m atmega328p -f 16000000 build/image.hex

# Once for the product: the network, and the one firmware that every unit gets.
build/sensor.json: lot.csv
	$(GMDHGEN) build lot.csv --per-unit serial --target atmega328p --max-abs-error 0.05%FS \
	    --max-time 0.3ms --weight 1 --effort $(EFFORT) --name sensor --out-dir build

build/firmware.hex: main.c build/sensor.json
	avr-gcc -mmcu=atmega328p -std=c99 -Os -Wall -Wextra -Werror -Ibuild main.c build/sensor.c \
	    -o build/firmware.elf
	avr-objcopy -O ihex build/firmware.elf $@

# For each unit: nine points. simavr, like avr-gcc, knows the EEPROM by this address.
build/unit.eep: unit.csv build/sensor.json
	$(GMDHGEN) refit build/sensor.json unit.csv -o build/unit.json --blob $@ --address 0x810000

.PHONY: run
