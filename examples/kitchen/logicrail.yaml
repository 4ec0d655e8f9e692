# Who prepares which dish, and what each order asks for. After the two requests below,
#
#   logicrail lineage gaps --has Orders --side target --lacks Prepares
#
# prints "dish:Tiramisu": it is on an order, and nobody prepares it.
#
#   curl localhost:7400/kitchen/staff -H content-type:application/json -d '{"name":"Ada","dishes":["Risotto","Salad"]}'
#   curl localhost:7400/kitchen/orders -H content-type:application/json -d '{"order":1,"dishes":["Risotto","Tiramisu"]}'
project: kitchen

processes:
  staff:
    description: Records the dishes that a cook prepares
    logic: [staff.ts]
  order:
    description: Records an order, and answers with who can prepare each dish
    logic: [order.ts]

triggers:
  staff:
    type: http
    method: POST
    path: /kitchen/staff
    auth: public
    processes: [staff]
  order:
    type: http
    method: POST
    path: /kitchen/orders
    auth: public
    processes: [order]
